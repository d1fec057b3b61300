"""A machine that is short of something gives one true message."""

import subprocess
import threading

from support.counting import SAYS_YES, rows
from support.project import EVALSPEC
from support.server import Server


def shell(command):
    return subprocess.run(["sh", "-c", command, EVALSPEC], capture_output=True, text=True)


def test_a_store_that_cannot_be_written_names_the_option_that_moves_it(project, counting):
    counting.suite(rows(1))
    result = shell(f'cd /proc && "$0" run {project.folder}/suite.yaml')
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and "--store" in result.stderr
    here = project.folder
    moved = f'cd /proc && CALL_LOG={counting.log} "$0" run {here}/suite.yaml --store {here}/kept'
    assert shell(moved).returncode == 0


def test_concurrency_is_fitted_to_the_limit_on_open_files(project):
    def slowly(request):
        threading.Event().wait(0.3)
        return {"text": "yes"}

    with Server(slowly) as server:
        target = {"type": "http", "url": server.url, "answer": "response.text"}
        project.suite(rows(150), {"yes": SAYS_YES}, target, run={"concurrency": 150, "retries": 0})
        hard = shell('ulimit -n 128 && "$0" run suite.yaml')
        soft = shell('ulimit -S -n 128 && "$0" run suite.yaml')
    assert hard.returncode == 0 and "allows a concurrency of 80, not 150" in hard.stdout
    assert soft.returncode == 0 and "ulimit" not in soft.stdout


def test_a_full_stdout_is_one_line_and_the_report_is_kept(project, counting):
    counting.suite(rows(1))
    result = shell('"$0" run suite.yaml --report report.json > /dev/full')
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and "No space left" in result.stderr
    assert (project.folder / "report.json").exists()


def test_closed_streams_leave_the_exit_code_to_the_verdict(project):
    project.write("agent.py", "def answer(row): print(row); return row['say']")
    project.suite(rows(2), {"yes": SAYS_YES}, {"type": "python", "function": "agent.py:answer"})
    codes = [shell(f'"$0" run suite.yaml {closed}').returncode for closed in (">&-", "2>&-", "<&- >&- 2>&-")]
    assert codes == [0, 0, 0]
