"""Loaded by every Python process that the tests start: keeps them all on loopback."""

import importlib.abc
import importlib.machinery
import os
import sys

LOOPBACK = (None, "", "localhost", "127.0.0.1", "::1")


def refuse_other_hosts(event, args):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if host not in LOOPBACK:
        # Written down as well, because a library may swallow the error.
        with open(os.environ["GUARD_LOG"], "a") as log:  # noqa: PTH123
            log.write(f"{event} {host}\n")
        raise RuntimeError(f"tests may not reach {host}")


class RedirectEarthEngine(importlib.abc.MetaPathFinder):
    """The client has two fixed addresses that its `url` does not move. Its files stay untouched."""

    def find_spec(self, name, path, target=None):
        if name not in ("ee.deprecation", "ee.oauth"):
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_redirect(module):
            load(module)
            if name == "ee.deprecation":
                module._FetchDataCatalogStac = dict
            else:
                module.TOKEN_URI = os.environ.get("STAND_IN_TOKEN_URI", "http://127.0.0.1:1")

        spec.loader.exec_module = load_and_redirect
        return spec


sys.addaudithook(refuse_other_hosts)
sys.meta_path.insert(0, RedirectEarthEngine())
