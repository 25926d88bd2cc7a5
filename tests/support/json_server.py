"""A web server on loopback that gives fixed answers and notes what it was asked."""

import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class JsonServer:
    def __init__(self, answers, certificate=None):
        """`answers` has for each path a status, a body and perhaps headers, or a list of those to give in turn.

        A body of bytes is sent as it is. `answers` can also be a function from a request to one answer.
        """
        self.requests = requests = []

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = SimpleNamespace(method=self.command, path=self.path, headers=self.headers, content=content)
                requests.append(request)
                answer = answers(request) if callable(answers) else answers.get(self.path, (404, {}))
                status, body, *headers = answer.pop(0) if isinstance(answer, list) else answer
                self.send_response(status)
                for name, value in dict(*headers).items():
                    self.send_header(name, value)
                # A test may have killed the client.
                with contextlib.suppress(ConnectionError):
                    self.end_headers()
                    self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

            do_GET = do_POST = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(*certificate)
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
