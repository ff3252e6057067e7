"""A loopback web server that can be told to fail."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Refusal(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


class Server(ThreadingHTTPServer):
    """Serves `files` by path. Each of `faults` spoils one request whose path holds `faulty`.

    A fault is an HTTP status, "stall", "cut", "html", or None for a sound reply.
    """

    def __init__(self, files=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.faulty, self.seen = files or {}, [], "", []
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

    def handle_error(self, *_):
        """A client that has timed out or been killed leaves a broken pipe."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.seen.append(path)
        fault = server.faults.pop(0) if server.faults and server.faulty in path else None
        if fault == "stall":
            server.stalled.set()
            server.closing.wait(60)
            return
        try:
            if isinstance(fault, int):
                raise Refusal(f"injected {fault}", fault)
            status, reply = 200, server.answer(path, self.headers, body)
        except Refusal as refusal:
            status, reply = (
                refusal.status,
                {"error": {"code": refusal.status, "message": str(refusal)}},
            )
        except Exception as error:
            status, reply = 418, {"error": {"code": 418, "message": f"stand-in broke: {error!r}"}}
        reply = b"<!DOCTYPE html>\n<p>Down for maintenance" if fault == "html" else reply
        reply = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply[: len(reply) // 2] if fault == "cut" else reply)

    do_POST = do_GET

    def log_message(self, *_):
        pass
