"""The suite's JavaScript and TypeScript functions, which run in the `node` on the PATH."""

import os
import re
import shutil
import socket
import sys
from pathlib import Path

from evalspec.errors import FatalError
from evalspec.plan import Step
from evalspec.workers.functions import Functions
from evalspec.workers.processes import Process, WorkerProcess

_SCRIPT = str(Path(__file__).with_name("node") / "start.mjs")
_GLOBALS = re.compile(rb"\bglobalThis\b|\bglobal\s*[.\[]")
_OUTSIDE = re.compile(rb"\b(import|require|fetch|process|globalThis|global)\b")


class NodeFunctions(Functions):
    async def start(self) -> None:
        self._node = self._find_node()
        functions = []
        for each in self._functions:
            file, _, name = each.reference.rpartition(":")
            if self._is_private(each) and file in self._plan.target.code:
                raise FatalError(
                    f"the agent imports {os.path.basename(file)}, which holds a scorer, so it could change "
                    "how it is scored. Move what they share to a third file that both import."
                )
            functions.append({"reference": each.reference, "file": str(self._folder / file), "name": name})
        run = self._plan.run
        request = {"functions": functions, "timeout": run.timeout, "import_timeout": run.import_timeout}
        # The source is not parsed, so any scorer may keep state from row to row, and needs the one worker.
        await self._start_pool(request, may_spread=False)

    def _shares_otherwise(self, scorer: Step) -> bool:
        return any(_GLOBALS.search(file.read_bytes()) for file in self._files(scorer))

    def _reaches_outside(self, scorer: Step) -> bool:
        return any(_OUTSIDE.search(file.read_bytes()) for file in self._files(scorer))

    def _find_node(self) -> str:
        reference = self._functions[0].reference
        if sys.platform == "win32":
            raise FatalError(f"{reference} needs the Node worker, which does not run on Windows. Use WSL.")
        node = shutil.which("node", path=self._environment.variables.get("PATH"))
        if node is None:
            raise FatalError(
                f"{reference} needs Node.js, and there is no `node` on the PATH. Install Node 20 or later."
            )
        return node

    def _launch(self, channel: socket.socket) -> Process:
        environment = self._environment
        return WorkerProcess([self._node, _SCRIPT], channel, environment.variables, environment, self._echo)
