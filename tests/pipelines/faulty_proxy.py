"""A loopback proxy in front of moto that answers chosen requests with S3's errors."""

from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

CODES = {409: "ConditionalRequestConflict", 500: "InternalError", 503: "SlowDown"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if status := self.server.fault(self):
            body = f"<Error><Code>{CODES[status]}</Code><Message>No.</Message></Error>".encode()
            headers = [("Content-Length", len(body))]
        else:
            status, headers, body = self.forward()
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def forward(self):
        headers = {name: value for name, value in self.headers.items() if name != "Expect"}
        with closing(HTTPConnection(self.server.upstream)) as connection:
            connection.request(self.command, self.path, self.body, headers)
            reply = connection.getresponse()
            return reply.status, reply.getheaders(), reply.read()

    def matches(self, method, text):
        return self.command == method and text in self.path


@contextmanager
def faulty_proxy(endpoint):
    """Set `fault` to a function of the request. It gives a status, or None to pass it on."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.upstream, server.fault = endpoint.removeprefix("http://"), lambda request: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
