import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress
from importlib.metadata import version

import pytest

from support.project import EVALSPEC, REPOSITORY

REFUND = REPOSITORY / "specs/refund/suite.yaml"
COMMANDS = "calibrate compare diff init merge plan report run schema sync validate".split()  # noqa: SIM905


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples(project, command):
    result = project.evalspec(*command.split(), "--help")
    assert result.code == 0
    assert f"evalspec {command}" in result.stdout.partition("Examples:")[2]


def test_no_command_is_cut_short_in_the_list(project):
    assert "..." not in project.evalspec("--help").stdout.partition("Commands:")[2]


def test_a_narrow_terminal_gets_wrapped_lines_and_a_pipe_whole_ones(project):
    arguments = ["run", REFUND, "--set", "version=1.0.0", "--report", "run.json"]
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, 80))
    shown = b""
    with subprocess.Popen([EVALSPEC, *arguments], stdout=writer, env=os.environ | {"NO_COLOR": "1"}):
        os.close(writer)
        with suppress(OSError):
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert 60 < max(map(len, shown.decode().splitlines())) <= 80
    assert max(map(len, project.evalspec(*arguments).stdout.splitlines())) > 80


def test_a_fault_in_a_suite_begins_with_its_place(project):
    project.write("suite.yaml", "evalspec: 1\nnme: refunds\n")
    result = project.evalspec("run", "suite.yaml")
    assert result.code == 2
    assert result.stderr.startswith("suite.yaml:")


def test_version(project):
    assert project.evalspec("--version").stdout.split()[-1] == version("evalspec")


def test_shell_completion(project):
    env = {"_EVALSPEC_COMPLETE": "bash_complete", "COMP_WORDS": "evalspec run --res", "COMP_CWORD": "2"}
    assert project.evalspec(env=env).stdout.split() == ["plain,--resume"]


def test_colour_follows_the_conventions(project):
    assert "\x1b[" not in project.evalspec("run", REFUND).stdout
    assert "\x1b[" in project.evalspec("run", REFUND, env={"FORCE_COLOR": "1"}).stdout
    assert "\x1b[" not in project.evalspec("run", REFUND, env={"FORCE_COLOR": "1", "NO_COLOR": "1"}).stdout


@pytest.mark.parametrize(
    ("arguments", "code"), [(["schema"], 0), (["run", REFUND], 0), (["run", "absent.yaml"], 2)]
)
def test_closed_pipes_are_quiet_and_keep_the_exit_code(project, arguments, code):
    reader, writer = os.pipe()
    os.close(reader)
    quiet = subprocess.run([EVALSPEC, *arguments], stdout=writer, stderr=subprocess.PIPE)
    both = subprocess.run([EVALSPEC, *arguments], stdout=writer, stderr=writer)
    os.close(writer)
    assert (quiet.returncode, both.returncode, b"Broken" in quiet.stderr) == (code, code, False)


def test_an_offline_run_loads_no_network_library(project):
    project.suite([{"answer": "hi"}], {"says": {"type": "expr", "assert": "len(output.answer) > 0"}})
    command = [sys.executable, "-X", "importtime", EVALSPEC, "run", "suite.yaml"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "lark" in loaded
    assert not loaded & {"asyncio", "httpx", "aiohttp", "orq_ai_sdk", "rich"}
    assert not [name for name in loaded if "javascript" in name or name.endswith("check_forms")]
