"""What the scripted models' HTTP handlers share."""

from contextlib import suppress
from http.server import BaseHTTPRequestHandler


class Responder(BaseHTTPRequestHandler):
    def respond(self, status, payload, kind="application/json"):
        data = payload.encode()
        with suppress(ConnectionError):  # The agent hangs up when interrupted.
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
