"""opa.py PORT: follows OPA's data API. Logs each question, and answers as the host's name says."""

import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWERS = {
    "false": (200, '{"result": false}'),
    "undefined": (200, "{}"),
    "text": (200, '{"result": "true"}'),
    "error": (500, '{"result": true}'),
    "huge": (200, '{"result": true}' + " " * 100000),
}


class Api(BaseHTTPRequestHandler):
    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with open("/var/log/opa-questions", "a") as log:
            print(self.path, json.dumps(question, sort_keys=True), file=log)
        label = question["input"]["host"].partition(".")[0]
        if label == "silent":
            time.sleep(60)
        status, body = ANSWERS.get(label, (200, '{"result": true}'))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Api).serve_forever()
