"""Environment variables. Those that a run reads become its secrets."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from evalspec.services.secrets.masking import Secrets

OWN_KEYS = ("OPENAI_API_KEY", "ORQ_API_KEY")

# Whole words, since `MAX_TOKENS` or `AUTHOR` changes what a request asks.
_CREDENTIAL_NAME = (
    r"(?i)SECRET|PASSWORD|(KEY|TOKEN|AUTH|AUTHORIZATION|CREDENTIALS?|COOKIE|(^|_)(PASS|PWD|PIN|PAT|JWT))$"
)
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
        for file in (folder / ".env", Path(".env")):
            if file.is_file():
                from dotenv import load_dotenv

                load_dotenv(file, encoding="utf-8-sig")
        for name in OWN_KEYS:
            self.secret(name)

    def setting(self, name: str) -> str | None:
        """A variable that is no secret, such as a base URL."""
        return os.environ.get(name) or None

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

    def _keep(self, value: str, name: str, mask: str) -> None:
        is_credential = bool(re.search(_CREDENTIAL_NAME, name))
        self.protect(value, mask, credential=is_credential)
        if not is_credential:
            return
        if is_certain := not re.search(_MAY_NAME_A_THING, name):
            self.disregard(value)
        if len(key := value.strip()) >= _SHORTEST_REAL_KEY and (
            is_certain or re.search(_LONGER_THAN_A_WORD, key)
        ):
            self.keys.setdefault(key, mask)
