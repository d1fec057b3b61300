"""A user's folder as a git repository."""

import os
import subprocess

_NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *args):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *map(str, args)]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | _NO_USER_CONFIG, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder):
    """Commits everything, in a new repository on `main` if there is none yet."""
    if not (folder / ".git").exists():
        git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "Edit")
    return git(folder, "rev-parse", "HEAD")
