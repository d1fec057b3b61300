"""Writes a finished report everywhere that it is wanted."""

from collections.abc import Sequence
from pathlib import Path

from evalspec.errors import EvalspecError
from evalspec.reports.formats import check_path, write_report
from evalspec.results import Report, write_atomically
from evalspec.runtime.options import FilePath
from evalspec.services.secrets.environment import Environment


def writable_paths(paths: Sequence[FilePath], inputs: Sequence[Path]) -> list[Path]:
    """Tries each path now, so that a bad one is found before any call is paid for."""
    # Absolute, because user code may change the working directory.
    resolved = [Path(path).absolute() for path in paths]
    for path in resolved:
        check_path(path)
        if path.is_dir():
            raise EvalspecError(f"cannot write the report {path}: it is a folder. Give a file name.")
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise EvalspecError(f"the report would overwrite its own input {path}. Give it another name.")
        write_atomically(path, [bytes(4096)], is_trial=True)
    return resolved


def write_reports(report: Report, paths: Sequence[Path]) -> None:
    for path in paths:
        write_report(report, path)


async def upload_and_write(report: Report, environment: Environment, paths: Sequence[Path]) -> None:
    """For a report that is already written: an upload that fails or hangs then loses nothing."""
    from evalspec.orq.experiments import upload

    await upload(report, environment)
    write_reports(report, paths)
