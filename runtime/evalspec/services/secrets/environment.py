"""Environment variables. Credentials, and those that the suite reads, become the run's secrets."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from evalspec.services.secrets.masking import URL_PASSWORD, Secrets

OWN_KEYS = ("OPENAI_API_KEY", "ORQ_API_KEY")

# Whole words, since `MAX_TOKENS` or `AUTHOR` changes what a request asks.
_CREDENTIAL_NAME = (
    r"(?i)SECRET|PASSWORD|(KEY|TOKEN|AUTH|AUTHORIZATION|CREDENTIALS?|COOKIE|(^|_)(PASS|PWD|PIN|PAT|JWT))$"
)
_NO_CREDENTIALS = ("PWD", "OLDPWD")
# `AGENT_KEY` or `X-Tenant-Key` may pick what answers, so an output cannot outlive a change to it.
_MAY_NAME_A_THING = r"(?i)^(?!.*(API|ACCESS|SECRET|PRIVATE|AUTH)).*KEY$"
# Local servers take any key, and masking one such as `none` or `ollama` would garble reports.
_SHORTEST_REAL_KEY = 8
_LONGER_THAN_A_WORD = r"[A-Za-z0-9]{16}"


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
            is_credential = re.search(_CREDENTIAL_NAME, name) and name not in _NO_CREDENTIALS
            for secret in [*passwords, *map(unquote, passwords), *([value] if is_credential else [])]:
                if len(secret.strip()) >= _SHORTEST_REAL_KEY:
                    self.protect(secret, f"env.{name}", credential=True)

    def protect_params(self, params: Mapping[str, object]) -> None:
        for name, value in params.items():
            if (
                re.search(_CREDENTIAL_NAME, name)
                and not _names_a_thing(name, str(value))
                and len(str(value)) >= _SHORTEST_REAL_KEY
            ):
                self.protect(str(value), f"params.{name}", credential=True)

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
            if len(key) >= _SHORTEST_REAL_KEY and re.search(_CREDENTIAL_NAME, name):
                self._keep(key, name, name)

    def _read(self, file: Path) -> None:
        from dotenv.main import DotEnv

        for name, value in DotEnv(file, encoding="utf-8-sig", override=False).dict().items():
            if value is not None:
                value = self.variables.setdefault(name, value)
                if not re.search(_CREDENTIAL_NAME, name) or _names_a_thing(name, value):
                    self.settings[name] = URL_PASSWORD.sub(r"\1", value)

    def _keep(self, value: str, name: str, mask: str) -> None:
        is_credential = bool(re.search(_CREDENTIAL_NAME, name))
        self.protect(value, mask, credential=is_credential)
        if not is_credential:
            return
        if not re.search(_MAY_NAME_A_THING, name):
            self.disregard(value)
        if len(value.strip()) >= _SHORTEST_REAL_KEY and not _names_a_thing(name, value):
            self.keys.setdefault(value.strip(), mask)


def _names_a_thing(name: str, value: str) -> bool:
    """As `AGENT_KEY=support-v2` does, where `STRIPE_KEY` holds a long run of letters and digits."""
    return bool(re.search(_MAY_NAME_A_THING, name)) and not re.search(_LONGER_THAN_A_WORD, value)
