"""A real Dask scheduler and worker processes on loopback."""

import json
import os
import subprocess
import sys

from distributed import Client

from support.counting import wait_until

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard"]


class Cluster:
    def __init__(self, folder, env=None):
        self.folder = folder
        self.env = os.environ | (env or {})
        self.workers = []

    def __enter__(self):
        file = self.folder / "scheduler.json"
        options = ["--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(file)]
        self.scheduler = self._start("scheduler", *options)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        return self

    def grow_to(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            options = ["--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0"]
            self.workers.append(self._start("worker", self.address, *options))
        with Client(self.address) as client:
            wait_until(lambda: len(client.nthreads()) == count)

    def __exit__(self, *exception):
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, stderr=subprocess.DEVNULL)
