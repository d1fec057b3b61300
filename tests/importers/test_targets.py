"""Prompts, variables and providers reach the system under test as they do from promptfoo."""

import json
import random

import yaml

from support.openai_server import OpenAIServer
from support.server import Server

ANY_ANSWER = {"assert": [{"type": "not-equals", "value": "never"}]}


def model_at(server, name="m", **config):
    return {
        "id": f"openai:chat:{name}",
        "config": {"apiBaseUrl": server.base_url, "apiKeyRequired": False} | config,
    }


def test_prompts_and_providers_become_variants_that_send_the_same_requests(project, imported):
    project.write(
        "prompts/two.txt", "Say {{ q | upper }}{{tail}}\n---\n{% for n in ns %}{{n}};{% endfor %} {{ns}}\n"
    )
    project.write(
        "prompts/chat.json",
        [{"role": "system", "content": "Be {brief}."}, {"role": "user", "content": "{{q}}"}],
    )
    project.write("prompts/made.js", "module.exports = ({ vars }) => `Made ${vars.q} {{ ns }}`;")
    project.write("question.txt", b'\n"why"\n\n')
    with OpenAIServer(lambda body: "ok") as server:
        config = {
            "prompts": ["file://prompts/two.txt", "prompts/chat.json", "file://prompts/made.js"],
            "providers": [model_at(server, "a", seed=1), model_at(server, "o3", temperature=1)],
            "defaultTest": ANY_ANSWER,
            "tests": [{"vars": {"q": "file://question.txt", "ns": [1, 2.0]}}],
        }
        assert imported(config).code == 0
        assert project.evalspec("run", "evals/suite.yaml").code == 0
    sent = {
        (body["model"], *(each["content"] for each in body.pop("messages"))) for body in list(server.bodies)
    }
    prompts = [('Say "WHY"',), ("1;2; 1,2",), ("Be {brief}.", '"why"'), ('Made "why" 1,2',)]
    assert sent == {(model, *prompt) for model in ("a", "o3") for prompt in prompts}
    settings = {(body["model"], body.get("temperature"), body.get("seed")) for body in server.bodies}
    assert settings == {("a", 0, 1), ("o3", None, None)}


def test_tests_come_from_globs_csv_and_references_and_lists_expand(project, verdicts):
    project.write("cases/a.yaml", "- vars: {q: [yes, no], id: 1}\n  assert: [{type: contains, value: y}]\n")
    project.write("cases/b.jsonl", [{"description": "nested", "vars": {"q": "{{id}}!", "id": 7}}])
    project.write(
        "c.csv", 'q,__expected1,__expected2\nsame,same,\n"a, b",icontains: B,fn:output.length < 3\n'
    )
    passed = verdicts("""
        prompts: ["{{q}}"]
        providers: [echo]
        assertionTemplates:
          filled: {type: not-contains, value: "{"}
        defaultTest:
          assert: [{$ref: "#/assertionTemplates/filled"}]
        tests: [file://cases/*, file://c.csv]
    """)
    assert passed == {"yes": True, "no": False, "nested": True, "same": True, "a, b": False}


def test_any_text_reaches_the_target_unchanged(project, verdicts):
    generator = random.Random(1)
    pieces = [*"ab :#-'\"\\\n\t[]é😀\xa0\u2028", "1e3", "007", "no", "null", "{x}", " word" * 20]
    texts = {
        "".join(generator.choices(pieces, k=generator.randint(1, 6))).rstrip("\n") for _ in range(300)
    } - {""}
    tests = [
        {"vars": {"q": each}, "assert": [{"type": "equals", "value": f"<{each}>"}]} for each in sorted(texts)
    ]
    passed = verdicts(
        yaml.safe_dump(
            {"prompts": ["<{{q}}>"], "providers": ["echo"], "tests": tests}, default_style='"'
        ).encode()
    )
    assert [text for text, is_same in zip(sorted(texts), passed.values(), strict=True) if not is_same] == []


def test_code_providers_get_their_config_and_variables(project, imported):
    project.write(
        "a.py",
        "def call_api(prompt, options, context):\n"
        "    return {'output': prompt + options['config']['tail']}\n",
    )
    project.write(
        "b.mjs",
        """
        export default class {
          constructor({ config }) { this.tail = config.tail; }
          async callApi(prompt, { vars }) { return { output: { said: Object.values(vars) + this.tail } }; }
        }
    """,
    )
    project.write("c.sh", 'echo "$1!"')
    providers = [
        {"id": "file://a.py", "config": {"tail": "!"}},
        {"id": "file://b.mjs", "config": {"tail": "!"}, "transform": "output.said"},
        "exec: sh c.sh",
    ]
    test = {"description": "d", "vars": {"q": "hi"}, "assert": [{"type": "equals", "value": "hi!"}]}
    assert imported({"prompts": ["{{q}}"], "providers": providers, "tests": [test]}).code == 0
    result = project.evalspec("run", "evals/suite.yaml", "--report-dir", "reports")
    assert result.code == 0, result.text
    assert len(list(project.folder.glob("reports/**/*.json"))) == 3


def test_keys_become_env_references_and_are_written_nowhere(project, imported):
    keys = {"API_TOKEN": "header-secret-1", "URL_KEY": "query-secret-2", "API_KEY": "body-secret-3"}
    with Server(lambda request: {"reply": [request.json["text"]]}) as server:
        config = {
            "url": f"{server.url}/chat?key={keys['URL_KEY']}",
            "method": "POST",
            "headers": {"Authorization": f"Bearer {keys['API_TOKEN']}"},
            "body": {"text": "{{prompt}}", "api_key": keys["API_KEY"]},
            "transformResponse": "json.reply.join('')",
        }
        test = {"vars": {"q": "hi"}, "assert": [{"type": "equals", "value": "Say hi"}]}
        providers, env = [{"id": "http", "config": config}], {"OPENAI_API_KEY": "env-secret-4"}
        result = imported({"prompts": ["Say {{q}}"], "providers": providers, "tests": [test], "env": env})
        written = "".join(path.read_text() for path in (project.folder / "evals").iterdir())
        assert "-secret-" not in written + result.text
        assert all(name in result.stdout for name in keys | env)
        assert project.run(suite="evals/suite.yaml", env=keys).code == 0
    (request,) = server.requests
    assert all(key in f"{request.path} {request.headers} {json.dumps(request.json)}" for key in keys.values())


def test_an_http_body_gets_values_and_a_transform_picks_the_answer(project, verdicts):
    with Server(lambda request: {"sent": request.json}) as server:
        body = {"text": "{{ prompt | upper }}", "history": "{{ history | dump }}"}
        config = {"url": server.url, "method": "POST", "body": body, "transformResponse": "json.sent"}
        checks = [{"type": "javascript", "value": "output[0].said === 'a'"}]
        test = {"vars": {"q": "hi", "history": [{"said": "a"}]}, "options": {"transform": "output.history"}}
        providers = [{"id": "http", "config": config}]
        passed = verdicts(
            {"prompts": ["{{q}}"], "providers": providers, "tests": [test | {"assert": checks}]}
        )
    assert passed == {"hi": True}
    assert server.requests[0].json == {"text": "HI", "history": [{"said": "a"}]}
    assert "type: http" in (project.folder / "evals/suite.yaml").read_text()
