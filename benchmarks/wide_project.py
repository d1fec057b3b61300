"""What a case of wide.py is, and the folder that it prepares."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from harness import Command, measure
from workload import RECORDED, Json, rows, write_rows, write_suite


class Project(NamedTuple):
    programs: Path
    folder: Path
    size: int
    url: str

    @property
    def env(self) -> dict[str, str]:
        return {"ORQ_BASE_URL": self.url, "ORQ_API_KEY": "key-for-the-mock"}

    def evalspec(self, *arguments: str) -> Command:
        return [self.programs / "evalspec", *arguments]

    def suite(self, records: Iterable[Json] | None = None, **blocks: Any) -> Command:
        """Writes the rows and the suite, and gives the command that runs them."""
        write_rows(self.folder, rows(self.size) if records is None else records)
        write_suite(self.folder, **blocks)
        return self.evalspec("run", "suite.yaml")

    def save(self, report: str, *options: str) -> str:
        command = self.evalspec("run", "suite.yaml", "--report", report, *options)
        measure(command, self.folder, env=self.env)
        return report

    def reports(self, count: int) -> list[str]:
        """Runs of one suite, in each of which another twentieth of the answers are bad."""
        saved = []
        for run in range(count):
            self.suite(
                (row | {"spoilt": number % 20} for number, row in enumerate(rows(self.size))),
                target=RECORDED | {"answer": f'"Sorry." if row.spoilt == {run} else row.answer'},
            )
            saved.append(self.save(f"run{run}.json"))
        return saved


class Case(NamedTuple):
    prepare: Callable[[Project], Command]
    size: int = 2000
    unit: str = "rows"
    exits: tuple[int, ...] = (0,)
    says: str = ""
    """Text that the command prints only if it took the path that the case is about."""
