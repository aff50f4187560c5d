"""What the stand-ins for JSON APIs share."""

from http.server import BaseHTTPRequestHandler

from tests.support.signal.wire import encode


class Refusal(Exception):
    def __init__(self, status, reason, **extra):
        self.status, self.reason, self.extra = status, reason, extra


class JsonClient(BaseHTTPRequestHandler):
    """Constructing it serves one request, by `route`. If that sends nothing, it has hung up."""

    protocol_version = "HTTP/1.1"

    def __init__(self, standin, sock):
        self.standin = standin
        super().__init__(sock, ("127.0.0.1", 0), None)

    def log_message(self, *_):
        """Keep the tests' output clean."""

    def reply(self, status, body=None, **headers):
        payload = body if isinstance(body, bytes) else b"" if body is None else encode(body)
        self.send_response_only(status)
        for name, value in (headers | {"Content-Length": len(payload)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def _serve(self):
        self.close_connection = True
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) == length:  # or the client was killed halfway through its request
            self.route(body)

    do_GET = do_POST = do_PUT = do_DELETE = _serve


def only(fields, **types):
    """Refuse a key that is not among these, or whose value has another type."""
    for key, value in fields.items():
        if type(value) is not types.get(key):
            raise Refusal(400, f"Bad Request: {key} is unknown or has the wrong type")
