"""A stand-in for your RAG service: `python service.py [PORT]`. It retrieves by shared words and quotes."""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ARTICLES = json.loads(Path(__file__).with_name("articles.json").read_bytes())


def words(text):
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def ask(question, passages):
    overlap = {name: len(words(question) & words(text)) for name, text in ARTICLES.items()}
    best = [name for name in sorted(overlap, key=overlap.get, reverse=True)[:passages] if overlap[name]]
    return {
        "answer": " ".join(ARTICLES[name] for name in best) or "I do not know.",
        "passages": [{"id": name, "text": ARTICLES[name]} for name in best],
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(ask(request["question"], request["passages"])).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8750), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
