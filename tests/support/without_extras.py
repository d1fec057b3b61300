"""A pytest plugin that skips a test, or its module, when it imports a package that is not installed.

An import that fails in evalspec itself is still an error.
"""

import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]


class MissingPackages:
    """The last finder, so it is asked only for what no other has found."""

    @staticmethod
    def find_spec(name, path, target=None):
        importer = sys._getframe(1)
        while importer.f_code.co_filename.startswith("<frozen importlib"):
            importer = importer.f_back
        if path is None and Path(importer.f_code.co_filename).is_relative_to(TESTS):
            pytest.skip(f"needs {name}", allow_module_level=True)


sys.meta_path.append(MissingPackages)
