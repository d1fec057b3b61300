"""A suite whose Python target logs every call to a file, so tests can count calls across processes."""

import subprocess
import time

AGENT = """
import os, time
from pathlib import Path

def answer(row):
    with open(os.environ.get("CALL_LOG", "calls.log"), "a") as log:
        log.write(row["id"] + "\\n")
    while Path("hold-" + row["id"]).exists():
        time.sleep(0.01)
    if Path("break-" + row["id"]).exists():
        raise ValueError("the backend is down")
    time.sleep(row.get("seconds", 0))
    return {"answer": row["say"], "usage": row.get("usage")}
"""
SAYS_YES = {"type": "expr", "assert": 'output.answer == "yes"'}


def rows(count, failing=(), **more):
    return [{"id": f"r{n}", "say": "no" if n in failing else "yes", **more} for n in range(count)]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


class Counting:
    def __init__(self, project):
        self.project = project
        self.log = project.folder / "calls.log"
        # Otherwise the log and the switches would count as changes to the project.
        subprocess.run(["git", "init", "--quiet", project.folder], check=True)
        project.write(".gitignore", "*.log\nhold-*\nbreak-*\n")

    def suite(self, rows, scorers=None, **more):
        self.project.write("agent.py", AGENT)
        target = {"type": "python", "function": "agent.py:answer"} | more.pop("target", {})
        return self.project.suite(rows, scorers or {"yes": SAYS_YES}, target, **more)

    @property
    def calls(self):
        return self.log.read_text().split() if self.log.exists() else []

    def take_calls(self):
        calls = self.calls
        self.log.unlink(missing_ok=True)
        return calls


def findings(report):
    """The parts of a JSON report that must not depend on how the run was spread out."""
    results = [(r["id"], r["repeat"], r["row"], r["output"]["answer"], r["scores"]) for r in report["rows"]]
    return report["verdict"], report["gates"], report["summaries"], results
