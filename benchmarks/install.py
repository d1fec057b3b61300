"""Install evalspec and its peers for the benchmarks, each in an environment of its own.

python benchmarks/install.py DIR             # everything
python benchmarks/install.py DIR evalspec    # only refresh evalspec from this checkout
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
PYTHON_SIDES = {
    # By path, because the name on PyPI belongs to another project.
    "evalspec": ["--reinstall-package", "evalspec", f"{CHECKOUT}[dask,parquet]", "opentelemetry-sdk"],
    "evaluatorq": ["evaluatorq", "openai", "anthropic"],
    "pydantic-evals": ["pydantic-evals", "openai", "anthropic"],
    "inspect-ai": ["inspect-ai", "openai", "anthropic"],
}
SIDES = [*PYTHON_SIDES, "promptfoo"]


def program(name: str) -> str:
    beside_python = Path(sys.executable).parent
    return shutil.which(name) or shutil.which(name, path=beside_python) or sys.exit(f"{name} is not on PATH")


def install_python_side(home: Path, requirements: list[str]) -> None:
    uv, python = program("uv"), home / "bin/python"
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, home], check=True)
    # Without bytecode, a machine that sets PYTHONDONTWRITEBYTECODE would time the compiler at every start.
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *requirements], check=True
    )


def install_promptfoo(home: Path) -> None:
    if not (home / "bin/node").exists():
        create = ["create", "--quiet", "--yes", "--prefix", str(home), "--channel", "conda-forge"]
        subprocess.run([program("micromamba"), *create, "nodejs>=22"], check=True)
    # Install scripts would fetch browsers and model runtimes that no job uses.
    subprocess.run(
        [home / "bin/npm", "install", "--global", "--prefix", home, "--ignore-scripts", "promptfoo"],
        env=os.environ | {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"},
        check=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("sides", nargs="*", metavar="SIDE", help=f"default: {' '.join(SIDES)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.sides) - set(SIDES):
        parser.error(f"unknown side: {', '.join(unknown)}")
    for side in arguments.sides or SIDES:
        home = arguments.folder.resolve() / side
        print(f"installing {side} in {home}", flush=True)
        if side in PYTHON_SIDES:
            install_python_side(home, PYTHON_SIDES[side])
        else:
            install_promptfoo(home)


if __name__ == "__main__":
    main()
