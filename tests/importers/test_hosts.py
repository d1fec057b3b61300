"""An imported model goes to the server that promptfoo would ask, with the key that is meant for it."""

import pytest
import yaml

from support.openai_server import OpenAIServer

TESTS = {"prompts": ["Hi"], "tests": [{"assert": [{"type": "contains", "value": "a"}]}]}
AZURE_PATH = "/openai/deployments/m?api-version=2024-12-01-preview"


def target_of(project, provider, *, in_config=None, in_environment=None):
    project.write("promptfooconfig.yaml", TESTS | {"providers": [provider], "env": in_config or {}})
    result = project.evalspec(
        "import", "promptfoo", "promptfooconfig.yaml", "--output", "evals", env=in_environment
    )
    assert result.code == 0, result.text
    return yaml.safe_load((project.folder / "evals/suite.yaml").read_text())["target"]


@pytest.mark.parametrize(
    ("provider", "variable", "value", "url"),
    [
        ("openai:m", "OPENAI_API_HOST", "localhost:1", "https://localhost:1/v1"),
        ("mistral:m", "MISTRAL_API_BASE_URL", "http://localhost:1/v1", "http://localhost:1/v1"),
        ("fireworks:m", "FIREWORKS_API_BASE_URL", "http://localhost:1/v1", "http://localhost:1/v1"),
        ("litellm:m", "LITELLM_API_BASE", "http://localhost:1", "http://localhost:1"),
        ("google:m", "GOOGLE_API_HOST", "localhost:1", "https://localhost:1/v1beta/openai"),
        ("azure:chat:m", "AZURE_API_BASE_URL", "http://localhost:1/", f"http://localhost:1{AZURE_PATH}"),
    ],
)
def test_a_server_in_the_configs_env_replaces_the_vendors(project, provider, variable, value, url):
    assert target_of(project, provider, in_config={variable: value})["base_url"] == url


def test_a_server_and_a_key_name_in_the_environment_are_read_from_there(project):
    variables = {"GOOGLE_API_BASE_URL": "http://localhost:1", "GEMINI_API_KEY": "key-of-the-gateway"}
    target = target_of(project, "google:m", in_environment=variables)
    assert target["base_url"] == "{{ env.GOOGLE_API_BASE_URL }}/v1beta/openai"
    assert target["api_key"] == "{{ env.GEMINI_API_KEY }}"


def test_a_key_for_anthropic_never_becomes_that_of_an_openai_target(imported):
    provider = {"id": "anthropic:responses:m", "config": {"apiKeyEnvar": "MY_KEY"}}
    result = imported(TESTS | {"providers": [provider]})
    assert result.code == 2
    assert "Anthropic has no `responses` API" in result.text


@pytest.mark.parametrize("key", ["", "the-local-key"])
@pytest.mark.parametrize(
    ("vendor", "variable", "path"),
    [("ollama", "OLLAMA_BASE_URL", ""), ("litellm", "LITELLM_API_BASE", "/v1")],
)
def test_a_local_server_gets_its_own_key_if_there_is_one(project, vendor, variable, path, key):
    target_of(project, f"{vendor}:chat:m")
    with OpenAIServer(lambda body: "a") as server:
        url = server.base_url.removesuffix("/v1") + path
        env = {variable: url, f"{vendor.upper()}_API_KEY": key, "OPENAI_API_KEY": "not-for-this-server"}
        result = project.run(suite="evals/suite.yaml", env=env)
    assert result.code == 0, result.text
    (request,) = server.requests
    assert request.headers.get("authorization") == (f"Bearer {key}" if key else None)
    assert request.json.keys() == {"model", "messages"}


def test_the_key_of_another_server_does_not_get_the_name_of_the_vendors(project):
    provider = {"id": "groq:m", "config": {"apiBaseUrl": "http://localhost:1/v1", "apiKey": "gateway-key-1"}}
    assert target_of(project, provider)["api_key"] == "{{ env.CUSTOM_API_KEY }}"
