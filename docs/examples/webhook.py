"""A webhook on loopback that prints one notification and exits: python webhook.py PORT"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        notification = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()
        print(notification["title"], notification["message"], sep="\n")

    def log_message(self, *_arguments):
        pass


with HTTPServer(("127.0.0.1", int(sys.argv[1])), Webhook) as server:
    print(f"Waiting on port {server.server_port}.", flush=True)
    server.handle_request()
