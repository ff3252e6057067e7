"""This web server on loopback can be told to fail."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Refusal(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


class Stall(Exception):
    """The request gets no answer."""


class Reply(NamedTuple):
    body: bytes
    status: int = 200
    headers: dict = {}


class Server(ThreadingHTTPServer):
    """Serve `files` by path. Each of `faults` spoils one request whose path holds `faulty`.

    A fault is an HTTP status, a `Refusal`, "stall", "cut", "html", or None for a sound reply.
    """

    request_queue_size = 64

    def __init__(self, files=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.faulty, self.seen = files or {}, [], "", []
        self.reply_headers = {}
        self.closing, self.stalled = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, path, headers, body):
        if path not in self.files:
            raise Refusal("not found", 404)
        return self.files[path]

    def refusal(self, status, message):
        return {"error": {"code": status, "message": message}}

    def handle_error(self, *_):
        """A client that has timed out or been killed leaves a broken pipe."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.seen.append(path)
        fault = server.faults.pop(0) if server.faults and server.faulty in path else None
        try:
            if fault == "stall":
                raise Stall
            if isinstance(fault, int | Refusal):
                raise fault if isinstance(fault, Refusal) else Refusal(f"injected {fault}", fault)
            reply = server.answer(path, self.headers, body)
        except Stall:
            server.stalled.set()
            server.closing.wait(60)
            return
        except Refusal as refusal:
            reply = Reply(server.refusal(refusal.status, str(refusal)), refusal.status)
        except Exception as error:
            reply = Reply(server.refusal(418, f"stand-in broke: {error!r}"), 418)
        body, status, headers = reply if isinstance(reply, Reply) else Reply(reply)
        if fault == "html":
            body, status, headers = Reply(b"<!DOCTYPE html>\n<p>Down for maintenance")
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers, **server.reply_headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    do_POST = do_HEAD = do_GET

    def log_message(self, *_):
        pass
