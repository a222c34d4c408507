"""An HTTP proxy on loopback that spoils chosen requests to a real server."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Proxy:
    """`fault(method, path)` returns None, a status and text to answer with, "refuse", or "drop reply".

    The last passes the request on, then answers 502.
    """

    def __init__(self, target, fault):
        client = self._client = httpx.Client(base_url=target, timeout=60)

        class Handler(BaseHTTPRequestHandler):
            def relay(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                spoilt = fault(self.command, self.path)
                status, kind, content = 502, "text/plain", b"spoilt"
                if isinstance(spoilt, tuple):
                    status, content = spoilt[0], spoilt[1].encode()
                elif spoilt != "refuse":
                    headers = {name: value for name, value in self.headers.items() if name != "Host"}
                    try:
                        reply = client.request(self.command, self.path, content=body, headers=headers)
                    except httpx.TransportError:
                        spoilt = "the server is down"
                    if not spoilt:
                        status, kind, content = (
                            reply.status_code,
                            reply.headers.get("Content-Type"),
                            reply.content,
                        )
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay  # noqa: N815 - http.server's names

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(256)
        self._server.handle_error = lambda *_: None  # a client that was killed is no news
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._client.close()
