"""Checks that an imported suite passes and fails the same rows as promptfoo, and sends the same requests.

    python benchmarks/agreement.py INSTALLED [CONFIG…]

INSTALLED is install.py's folder. Both tools run with only loopback. Exit 1 on any difference.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import yaml
from harness import isolated
from promptfoo_configs import configs

EVALSPEC = Path(sys.executable).with_name("evalspec")
# These are the API's defaults, or say how a reply is delivered or stored.
IDLE_FIELDS = {
    "stream": False,
    "include": ["reasoning.encrypted_content"],
    "store": False,
    "text": {"format": {"type": "text"}},
}
IDLE_FIELDS |= {"top_p": 1, "presence_penalty": 0, "frequency_penalty": 0}
REQUESTS = []


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def messages_of(body):
    given = body.get("messages") or body["input"]
    listed = [{"role": "user", "content": given}] if isinstance(given, str) else given
    return [(each["role"], text_of(each["content"])) for each in listed]


def grade(body):
    """The same opinion, in the format that each tool asks for."""
    asked = json.dumps(body)
    found = re.search(r"SCORE=(\d+)", asked)
    score = int(found[1]) if found else 0
    if "verdict" in asked:
        return json.dumps({"reason": "r", "verdict": score / 10 if "Rate " in asked else score >= 7})
    if not found:
        return json.dumps({"steps": ["Read it."]})
    if "category" in asked:
        return json.dumps({"category": "C" if score >= 7 else "D", "reason": "r"})
    if re.search(r"\bY\b.{1,20}\bN\b", asked):
        return "Y" if score >= 7 else "N"
    return json.dumps(
        {"reason": "r", "pass": score >= 7, "score": score if "Read it." in asked else score / 10}
    )


def reply_to(path, body):
    if path.endswith("/embeddings"):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        cosines = [min(int(each.partition("=")[2]) / 10 + 0.01, 1) for each in texts]
        data = [{"index": n, "embedding": [x, math.sqrt(1 - x * x)]} for n, x in enumerate(cosines)]
        return {"data": data, "usage": {"prompt_tokens": 1, "total_tokens": 1}}
    if path == "/agent":
        REQUESTS.append(json.dumps([path, body], sort_keys=True))
        return {"sent": body}
    if body.get("model") == "grader":
        said = grade(body)
    else:
        sent = {key: value for key, value in body.items() if IDLE_FIELDS.get(key, ...) != value}
        REQUESTS.append(
            json.dumps([path, sent | {"messages": messages_of(body), "input": 0}], sort_keys=True)
        )
        said = messages_of(body)[-1][1]
    message, usage = {"type": "message", "role": "assistant"}, {"input_tokens": 1, "output_tokens": 1}
    if path.endswith("/messages"):
        return message | {
            "content": [{"type": "text", "text": said}],
            "stop_reason": "end_turn",
            "usage": usage,
        }
    if path.endswith("/responses"):
        output = [message | {"content": [{"type": "output_text", "text": said}]}]
        return {"status": "completed", "output": output, "usage": usage}
    return {"choices": [{"message": {"role": "assistant", "content": said}, "finish_reason": "stop"}]}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = json.dumps(reply_to(self.path, body)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *args):
        pass


def run(command, folder, exits):
    """The requests that the command made."""
    REQUESTS.clear()
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if ended.returncode not in exits or ("--report-dir" in command and not any(folder.glob("reports/*"))):
        sys.exit(f"{command[:2]} exited {ended.returncode}:\n{ended.stdout[-3000:]}{ended.stderr[-3000:]}")
    return Counter(REQUESTS)


def with_promptfoo(folder):
    """Whether each test passed, by its column and its position."""
    options = ["--no-cache", "--no-write", "--no-table", "--no-progress-bar", "--output", "report.json"]
    requests = run(["promptfoo", "eval", "--config", "config.json", *options], folder, (0, 100))
    results = json.loads((folder / "report.json").read_bytes())["results"]["results"]
    return {(each["promptIdx"], each["testIdx"]): each["success"] for each in results}, requests


def with_evalspec(folder):
    """The same, and each row's name and scores."""
    run([EVALSPEC, "import", "promptfoo", "config.json", "--output", "suite"], folder, (0,))
    requests = run([EVALSPEC, "run", "suite/suite.yaml", "--report-dir", "reports"], folder, (0, 1, 2))
    variants = list(yaml.safe_load((folder / "suite/suite.yaml").read_bytes()).get("variants", [None]))
    ids = [row["id"] for row in yaml.safe_load((folder / "suite/rows.yaml").read_bytes())]
    passed, details = {}, {}
    for path in (folder / "reports").rglob("*.json"):
        report = json.loads(path.read_bytes())
        for row in report["rows"]:
            place = variants.index(report.get("variant")), ids.index(row["id"])
            statuses = {score["status"] for score in row["scores"].values()}
            passed[place] = not row.get("error") and statuses <= {"passed", "skipped"}
            details[place] = f"{report.get('variant') or ''} {row['id']}: {row.get('error') or statuses}"
    return passed, requests, details


def compare(name, folder):
    theirs, their_requests = with_promptfoo(folder)
    ours, our_requests, details = with_evalspec(folder)
    differences = [
        f"promptfoo {'passes' if theirs.get(place) else 'fails'} {details.get(place, place)}"
        for place in sorted(theirs.keys() | ours.keys())
        if theirs.get(place) != ours.get(place)
    ]
    differences += [f"only promptfoo sends {each}" for each in their_requests - our_requests]
    differences += [f"only evalspec sends {each}" for each in our_requests - their_requests]
    counts = f"{len(theirs):,} rows, {sum(theirs.values()):,} passing, {their_requests.total()} requests"
    print(f"{name}: {counts}, {len(differences)} differences", *differences, sep="\n  ")
    return not differences


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("installed", type=lambda text: Path(text).resolve())
    parser.add_argument("names", nargs="*", metavar="CONFIG", help="only these of promptfoo_configs.py")
    arguments = parser.parse_args()
    with isolated() as scratch, ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.socket.listen(256)
        Thread(target=server.serve_forever, daemon=True).start()
        os.environ["PATH"] = f"{arguments.installed / 'promptfoo/bin'}:{EVALSPEC.parent}:{os.environ['PATH']}"
        os.environ |= dict.fromkeys(("CUSTOM_API_KEY",), "k")
        listed = configs(f"http://127.0.0.1:{server.server_port}")
        agreed = []
        for name in arguments.names or listed:
            (scratch / name).mkdir()
            for file, content in listed[name].items():
                text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
                (scratch / name / file).write_text(text, encoding="utf-8")
            agreed.append(compare(name, scratch / name))
    sys.exit(0 if all(agreed) else 1)


if __name__ == "__main__":
    main()
