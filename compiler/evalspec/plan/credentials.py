"""Which names of variables, params and headers stand for a credential."""

import re

SHORTEST_REAL_KEY = 8
"""Local servers take any key, and masking one such as `none` or `ollama` would garble reports."""

# Whole words, since `MAX_TOKENS` or `AUTHOR` changes what a request asks.
_CREDENTIAL = (
    r"(?i)SECRET|PASSWORD|(KEY|TOKEN|AUTH|AUTHORIZATION|CREDENTIALS?|COOKIE|(^|_)(PASS|PIN|PAT|JWT)|_PWD)$"
)
_BARE_KEY = r"(?i)^(?!.*(API|ACCESS|SECRET|PRIVATE|AUTH)).*KEY$"
_LONGER_THAN_A_WORD = r"[A-Za-z0-9]{16}"


def is_named_like_credential(name: str) -> bool:
    return bool(re.search(_CREDENTIAL, name))


def may_pick_what_answers(name: str) -> bool:
    """As `AGENT_KEY` or `X-Tenant-Key` may, so that an output cannot outlive a change to it."""
    return bool(re.search(_BARE_KEY, name))


def is_credential(name: str, value: str) -> bool:
    """`AGENT_KEY=support-v2` is none, and `STRIPE_KEY` with a long run of letters and digits is one."""
    if not is_named_like_credential(name):
        return False
    return not may_pick_what_answers(name) or bool(re.search(_LONGER_THAN_A_WORD, value))


def secret_params(params: dict[str, object]) -> dict[str, str]:
    texts = {name: value for name, value in params.items() if isinstance(value, str)}
    return {
        name: text
        for name, text in texts.items()
        if len(text) >= SHORTEST_REAL_KEY and is_credential(name, text)
    }
