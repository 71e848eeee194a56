"""A model hub on this machine, with as much of the real one's interface as a download uses."""

import hashlib
import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@contextmanager
def serve_hub(name, commits):
    """Serve one model, from a folder for each commit. The last is its newest. Yields the URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            route = rf"/(api/models/)?{name}(?:/(revision|tree|resolve)/(\w+))?/?([^?]*).*"
            if not (found := re.fullmatch(route, self.path)):
                self.send_error(404)
                return
            _, kind, revision, file = found.groups()
            commit = revision if revision in commits else list(commits)[-1]
            files = {path.name: path.read_bytes() for path in commits[commit].iterdir()}
            if kind == "resolve":
                body = files[file]
            elif kind == "tree":
                entries = [
                    {"type": "file", "path": n, "size": len(b), "oid": hashlib.sha1(b).hexdigest()}
                    for n, b in files.items()
                ]
                body = json.dumps(entries).encode()
            else:
                siblings = [{"rfilename": file} for file in files]
                body = json.dumps({"id": name, "sha": commit, "siblings": siblings}).encode()
            self.send_response(200)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def do_HEAD(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
