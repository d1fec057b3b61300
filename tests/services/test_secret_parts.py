import json

import pytest

from support.server import Server

SECRET = "Zq-AbCdEfGhIjKlMnOpQrStUvWxYz0123456789abcdefXYZ"
SCORERS = {
    "equals": {"type": "equals", "expected": "ok"},
    "json": {"type": "json"},
    "number": {"type": "number", "expected": 3},
    "regex": {"type": "regex", "pattern": r"Zq-\w{20}", "negate": True},
    "lowered": {"type": "expr", "assert": 'lower(output.answer) == "ok"'},
}


@pytest.mark.parametrize(
    ("name", "readable"), [("BOT_TOKEN", 7), ("TOKEN_FOR_STAGING", 7), ("STAGING_ACCESS", 15)]
)
def test_a_secret_that_a_reason_clips_or_lowers_is_masked(project, name, readable):
    with Server(lambda request: {"text": f"{request.json['pad']} {SECRET} and more"}) as server:
        target = {
            "type": "http",
            "url": server.url,
            "headers": {"X-Access": f"{{{{ env.{name} }}}}"},
            "body": {"pad": "{{ row.pad }}"},
            "answer": "response.text",
        }
        project.suite([{"pad": "x" * length} for length in range(80)], SCORERS, target)
        result = project.run(env={name: SECRET})
    written = (json.dumps(result.report) + result.text).lower()
    assert result.code == 1
    assert SECRET[:readable].lower() in written
    assert SECRET[: readable + 1].lower() not in written
