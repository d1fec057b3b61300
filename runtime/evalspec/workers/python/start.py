"""The script that starts a worker process. Its argument is the socket to the runtime."""

import sys
from importlib.machinery import ModuleSpec

_PACKAGE = "_evalspec_worker"


def main() -> None:
    import importlib.util
    import os
    import signal
    import socket

    # The worker's modules must hide none of the user's, so they go under one unlikely name.
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.realpath(path) != os.path.realpath(folder)]
    spec = importlib.util.spec_from_file_location(_PACKAGE, os.path.join(folder, "__init__.py"))
    assert spec is not None
    sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    server = importlib.import_module(_PACKAGE + ".server")

    channel = socket.socket(fileno=int(sys.argv.pop()))
    channel.set_inheritable(False)
    if sys.platform == "win32":
        # The console sends Ctrl-C to every process, and the runtime decides what becomes of it.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        os.register_at_fork(after_in_child=channel.close)
    server.serve_process(channel)


class _ScorerFinder:
    """In a child that `multiprocessing` spawns, a pickle may name a scorer's file by its private name."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        import importlib.util

        public, marker, _ = name.partition("__evalspec_")
        spec = importlib.util.find_spec(public) if marker else None
        return spec and importlib.util.spec_from_file_location(name, spec.origin)


if __name__ == "__mp_main__":
    sys.meta_path.append(_ScorerFinder)
elif __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("evalspec's worker needs Python 3.10 or later, and this is " + sys.version.split()[0])
    main()
