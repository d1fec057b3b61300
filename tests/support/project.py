"""A user's folder, and the installed command run in it."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
EVALSPEC = str(Path(sys.executable).with_name("evalspec"))
SHARED_DATA = REPOSITORY.parent / "shared" / "data"
TAU_BENCH = SHARED_DATA / "tau-bench" / "gpt-4o-airline.json"
LLMBAR = SHARED_DATA / "llmbar" / "natural-gpt-4.json"
# Other tests write these into the checkout, and a file that vanishes midway fails a copy.
CACHES = shutil.ignore_patterns(".*", "__pycache__")

needs_shared_data = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="the public datasets are not here")


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    report: dict | None = None

    @property
    def text(self):
        return self.stdout + self.stderr

    def scores(self, scorer):
        return [row["scores"][scorer] for row in self.report["rows"]]

    def statuses(self, scorer):
        return [score["status"] for score in self.scores(scorer)]


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        """Text is dedented, bytes are kept, and anything else is written as JSON or JSONL."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        elif not isinstance(content, bytes):
            values = content if name.endswith(".jsonl") else [content]
            content = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values).encode()
        path.write_bytes(content)
        return path

    def suite(self, rows, scorers, target=None, **more):
        """Writes `suite.yaml` and `rows.jsonl`. By default answers are recorded and all must pass."""
        self.write("rows.jsonl", rows)
        suite = {
            "evalspec": 1,
            "name": "test",
            "dataset": {"type": "file", "path": "rows.jsonl"},
            "target": target or {"type": "recorded", "answer": "row.answer"},
            "scorers": scorers,
            "thresholds": dict.fromkeys(scorers, 1.0),
        }
        return self.write("suite.yaml", suite | more)

    def start(self, *args, env=None):
        return subprocess.Popen(
            [EVALSPEC, *map(str, args)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def evalspec(self, *args, env=None):
        with self.start(*args, env=env) as process:
            try:
                stdout, stderr = process.communicate(timeout=180)
            finally:
                process.kill()
        assert "evalspec crashed" not in stderr, stderr
        return Result(process.returncode, stdout, stderr)

    def run(self, *args, suite="suite.yaml", report="report.json", env=None):
        """`evalspec run`, with the JSON report that it wrote."""
        result = self.evalspec("run", suite, "--report", report, *args, env=env)
        if (path := self.folder / report).exists():
            result.report = json.loads(path.read_bytes())
        return result
