"""Environment variables. Credentials, and those that the suite reads, become the run's secrets."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from evalspec.plan.credentials import (
    SHORTEST_REAL_KEY,
    is_credential,
    is_named_like_credential,
    may_pick_what_answers,
    secret_params,
)
from evalspec.services.secrets.masking import URL_PASSWORD, Secrets

OWN_KEYS = ("OPENAI_API_KEY", "ORQ_API_KEY")
_CONNECTION_PASSWORD = re.compile(r"(?i)\b(?:password|pwd|AccountKey|SharedAccessKey)=([^\s;&]+)")
# As in `OPENAI_API_KEY_2` or `API_KEYS`. The name alone does not tell: `TOKEN_LIMIT` is no secret.
_ONE_OF_MANY_KEYS = re.compile(r"(?i)(KEY|TOKEN)(S$|S?_|\d)")
# One with a bare `/` or `#`, which in other text could as well be a port and a path.
_UNESCAPED_PASSWORD = re.compile(r"://[^\s/:@]*:(?!\d+[/?#])(\S+)@")
_LONGER_THAN_A_WORD = re.compile(r"[A-Za-z0-9]{16}")


class Environment(Secrets):
    """The process's variables, then those of a `.env` file in `folder` or in the working directory."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.keys: dict[str, str] = {}
        """The mask of each secret that is surely no name of a tenant, model or agent."""
        self.variables = dict(os.environ)
        """Those of this run alone: its `.env` reaches no other."""
        self.settings: dict[str, str] = {}
        """The variables that a `.env` file names and that are no credentials."""
        for file in (folder / ".env", Path(".env")):
            if file.is_file():
                self._read(file)
        for name in OWN_KEYS:
            self.secret(name)
        self.protect_ambient(self.variables)

    def protect_ambient(self, variables: Mapping[str, str]) -> None:
        """Masks the credentials that the suite does not name, since the agent may read any of them itself."""
        for name, value in variables.items():
            value = value.encode(errors="replace").decode()
            passwords = [match[2] for match in URL_PASSWORD.finditer(value)]
            passwords += _UNESCAPED_PASSWORD.findall(value)
            passwords += _CONNECTION_PASSWORD.findall(value)
            is_one_of_many = _ONE_OF_MANY_KEYS.search(name) and _LONGER_THAN_A_WORD.search(value)
            whole = [value] if is_named_like_credential(name) else []
            whole += value.split(",") if is_one_of_many else []
            for secret in [*passwords, *map(unquote, passwords), *whole]:
                if len(secret.strip()) >= SHORTEST_REAL_KEY:
                    self.protect(secret, f"env.{name}", credential=True)

    def protect_params(self, params: dict[str, object]) -> None:
        for name, value in secret_params(params).items():
            self.protect(value, f"params.{name}", credential=True)

    def setting(self, name: str) -> str | None:
        """A variable that is no secret, such as a base URL."""
        return self.variables.get(name) or None

    def secret(self, name: str) -> str | None:
        """A variable whose value is masked from here on. An empty one is unset: CI systems pass those."""
        value = self.setting(name)
        if value is not None:
            self._keep(value, name, f"env.{name}")
        return value

    def protect_named(self, values: Mapping[str, str]) -> None:
        """Masks the credentials among headers or options, which a suite may spell out."""
        for name, value in values.items():
            key = re.sub(r"(?i)^\s*(Bearer|Basic|Token) ", "", value)
            if len(key) >= SHORTEST_REAL_KEY and is_named_like_credential(name):
                self._keep(key, name, name)

    def _read(self, file: Path) -> None:
        from dotenv.main import DotEnv

        for name, value in DotEnv(file, encoding="utf-8-sig", override=False).dict().items():
            if value is not None:
                value = self.variables.setdefault(name, value)
                if not is_credential(name, value):
                    self.settings[name] = URL_PASSWORD.sub(r"\1", value)

    def _keep(self, value: str, name: str, mask: str) -> None:
        self.protect(value, mask, credential=is_named_like_credential(name))
        if is_named_like_credential(name) and not may_pick_what_answers(name):
            self.disregard(value)
        if is_credential(name, value) and len(value.strip()) >= SHORTEST_REAL_KEY:
            self.keys.setdefault(value.strip(), mask)
