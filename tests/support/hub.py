"""A model hub on this machine, with as much of the real one's interface as a download uses."""

import hashlib
import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@contextmanager
def serve_hub(name, commits, tags=None, trouble=lambda request: None):
    """Serve one model, from a folder for each commit. The last is its newest. Yields the URL.

    `trouble` gets the method and path, and may answer with a status and headers.
    """

    class Handler(BaseHTTPRequestHandler):
        def refuse(self, status, headers):
            self.send_response(status)
            for header, value in {"Content-Length": "0", **headers}.items():
                self.send_header(header, value)
            self.end_headers()

        def do_GET(self):
            route = rf"/(api/models/)?{name}(?:/(revision|tree|resolve)/(\w+))?/?([^?]*).*"
            if not (found := re.fullmatch(route, self.path)):
                return self.refuse(401, {"X-Error-Code": "RepoNotFound"})
            if refusal := trouble(f"{self.command} {self.path}"):
                return self.refuse(*refusal)
            _, kind, revision, file = found.groups()
            commit = {"main": list(commits)[-1], **(tags or {})}.get(revision or "main", revision)
            if commit not in commits:
                return self.refuse(404, {"X-Error-Code": "RevisionNotFound"})
            files = {path.name: path.read_bytes() for path in commits[commit].iterdir()}
            if kind == "resolve" and file not in files:
                return self.refuse(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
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
            return None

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
