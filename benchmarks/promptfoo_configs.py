"""promptfoo configs that try each converted assertion, prompt and provider at its edges."""

import json

TEXTS = [
    *(
        "",
        " ",
        "yes",
        "Yes",
        "yes\n",
        " yes ",
        "yesterday",
        "yes\r\nno",
        "no\nyes",
        "yesé",
        "éyes",
        "YES, no",
    ),
    *("I can't", "I can’t", "30 days", "130 days", "30\u00a0days", "٣٠ days", "caf\u00e9", "cafe\u0301"),
    *(
        "Straße",
        "STRASSE",
        "ΟΔΟΣ",
        "a.b",
        "a\rb",
        "a😀b",
        'say "hi"',
        "C:\\dir",
        "{{ x }}",
        "{name}",
        "7",
        "7.0",
    ),
]
JSONS = [
    *(
        '{"a": 1}',
        '{"a":1.0}',
        ' {"a": 1}\n',
        '{"a": "1"}',
        '{"a": true}',
        '{"a": 1, "b": [1, 2]}',
        "{}",
        "[1, 2]",
    ),
    *(
        '```json\n{"a": 1}\n```',
        'Here: {"a": 1}.',
        '{"b": 2} {"a": 1}',
        '{"x": {"a": 1}}',
        '[{"a": 1}]',
        "{a: 1}",
    ),
    *('{"a": 1', '{"a": 1,}', "{'a': 1}", '{"a": NaN}', "null", "7", '"a"', "", "no", "a {b} c", "} {"),
    {"a": 1},
    [1, 2],
]
SCHEMA = {"type": "object", "required": ["a"], "properties": {"a": {"type": "integer"}}}
PATTERNS = [
    *(
        "^yes$",
        r"\byes\b",
        r"^\s*yes",
        r"\d+ days",
        r"^\w+$",
        r"[^\w\s]",
        "a.b",
        "^a.{2}b$",
        "^a.+b$",
        r"^[^.]*$",
        "can't",
        r"30\sdays",
    ),
    *(
        r"(y)e\1?s",
        r"(?<!1)30",
        r"C:\\dir",
        r"[[a]\.b",
        r"\{name\}",
        "s{,2}",
        r"\p{L}",
        "[^]",
        "/yes/i",
        r"\u00e9",
    ),
]
ON_TEXTS = [
    *[
        ("contains", each)
        for each in ("yes", "can't", "30 days", "caf\u00e9", 7, " ", "yes\n", "{name}", "C:\\d")
    ],
    *[("icontains", each) for each in ("YES", "strasse", "Straße", "οδος", "CAFÉ", '"HI"')],
    *[(kind, ["yes", "no"]) for kind in ("contains-any", "contains-all", "icontains-any", "icontains-all")],
    *[("contains-any", each) for each in ("yes, 30", '"YES, no",7', [7, "a.b"], ["{{word}}", "days"])],
    *[("equals", each) for each in ("yes", "yes\n", "", 7, "I can't", "{{word}}", "{{word | upper}}, no")],
    *[("starts-with", each) for each in ("yes", " ", 'say "', "C:\\")],
    *[("regex", each) for each in [*PATTERNS, "^{{word}}$"]],
    *[("word-count", each) for each in (1, {"min": 2}, {"max": 0}, {"min": 1, "max": 2})],
    ("levenshtein", "yes", {"threshold": 1}),
    ("levenshtein", "a"),
    ("equals", "yes", {"transform": "output.trim().toLowerCase()"}),
    ("contains", "yes", {"transform": "output.trim()"}),
]
ON_JSON = [
    *[
        (kind, schema)
        for kind in ("is-json", "contains-json")
        for schema in (None, SCHEMA, json.dumps(SCHEMA))
    ],
    *[("equals", each) for each in ({"a": 1}, [1, 2], '{"a":1}')],
    ("contains", '"a":1'),
    ("javascript", "JSON.parse(output).a === 1"),
    ("javascript", "typeof output === 'object'"),
    ("equals", "1", {"transform": "JSON.parse(output).a"}),
]
JAVASCRIPT = [
    *("output.length > 2", "output.length", "output.length - 3", "output", "undefined", "NaN", "output.x.y"),
    *("output === context.vars.word;", "output === '{{word}}'", "context.prompt.startsWith('Say')"),
    "const n = output.split(';').length; /;/.test(output) || n < output.length",
    "({pass: output === 'yes', score: 0.1, reason: 'r'})",
    "({pass: true})",
    "Promise.resolve(output === 'yes')",
    "undeclared = output.length\nreturn undeclared > 2",
    "const text = `y\nes`\nreturn text.length === output.length + 1",
    "const n = output.length\nn > 2",
    *("file://check.cjs", "file://check.mjs", "file://named.mjs:named", "file://check.ts"),
]
PYTHON = [
    *("len(output) > 2", "len(output) - 3", "output", "None", "json.loads(output) == 7", "'True'"),
    "output == context['vars']['word']",
    "{'pass': output == 'yes', 'score': 0.5, 'reason': 'r'}",
    "import re\nif re.match('y', output):\n    return True\nreturn False\n",
    *("file://check.py", "file://check.py:named"),
]
IN_CODE = [
    *[("javascript", each) for each in JAVASCRIPT],
    *[("python", each) for each in PYTHON],
    ("javascript", "output.length / 4", {"threshold": 0.75}),
    ("javascript", "({pass: true, score: 0.1, reason: 'r'})", {"threshold": 0.5}),
    (
        "javascript",
        "output === context.config.wanted && context.metadata.seen",
        {"config": {"wanted": "yes"}},
    ),
    ("python", "len(output) / 4", {"threshold": 0.75}),
    ("python", "{'pass': True, 'score': len(output), 'reason': 'r'}", {"threshold": 2}),
    *[("latency", None, {"threshold": each}) for each in (60_000, -1)],
    *[("cost", None, {"threshold": each}) for each in (0.002, 0.001)],
]
GRADED = [
    *[(kind, "Says {{word}}") for kind in ("llm-rubric", "model-graded-closedqa", "factuality", "g-eval")],
    *[(kind, "Says yes", {"threshold": 0.8}) for kind in ("llm-rubric", "g-eval")],
    *[("similar", "SCORE=10", more) for more in ({}, {"threshold": 0.9})],
]
CODE_FILES = {
    "provider.cjs": """module.exports = class {
        id() { return "replay"; }
        callApi(prompt, { vars }) {
            return { output: require("./outputs.json")[vars.n], cost: 0.002, metadata: { seen: true } };
        }
    };""",
    "check.cjs": "module.exports = (output) => output === 'yes';",
    "check.mjs": "export default async (output) => output.length; ",
    "named.mjs": "export const named = (output) => output === '7';",
    "check.ts": "export default (output: string): boolean => output === 'yes';",
    "check.py": "def get_assert(output, context):\n    return output == 'yes'\n\n\n"
    "def named(output, context):\n    return len(output)\n",
}


def crossed(assertions, outputs, **more):
    """A test for each assertion, plain and negated, on each output."""
    tests = []
    for kind, value, *options in assertions:
        for name in (kind, f"not-{kind}"):
            assertion = {"type": name} | ({} if value is None else {"value": value}) | dict(*options)
            tests += [
                {
                    "description": ascii((assertion, output)),
                    "vars": {"n": n, "word": "yes"},
                    "assert": [assertion],
                }
                for n, output in enumerate(outputs)
            ]
    config = {"prompts": ["Say {{n}}"], "providers": ["file://provider.cjs"], "tests": tests} | more
    return CODE_FILES | {"outputs.json": outputs, "config.json": config}


def chat(url, model="gpt-4o-mini", **config):
    return {"id": f"openai:chat:{model}", "config": {"apiBaseUrl": f"{url}/v1", "apiKey": "k"} | config}


def prompts(url):
    messages = [{"role": "system", "content": "Be {{tone}}."}, {"role": "user", "content": "{{q}}"}]
    texts = [
        *("Q: {{q}}", "{{ count }}!", "{{q | upper}} {{tone | default('calm')}} {{ flag }} {{ sizes }}"),
        "{% for p in people %}{{loop.index}}: {{p.name}}{% if not loop.last %}, {% endif %}{% endfor %}",
        "{% if tone == 'dry' %}A{% elif tone %}B{% else %}C{% endif %}",
        "{{ people.length }} {{ people[0].name }}",
        "A {#- note -#} B {% raw %}{{ q }}{% endraw %} {q} {{- q -}} !",
        "Data: {{ q | dump }} {{ people | dump(2) }}",
        "A{{ unset }} {{ unset | default('B') }}{% if unset %}C{% endif %} {{q}}",
        "{{ history | dump }}",
        "Left open {{ q\nand {{q}}",
        '[{"role": "user", "content": {{ q | dump }}}]',
        json.dumps(messages),
    ]
    files = ["two.txt", "one.md", "chat.yaml", "chat.json", "make.cjs", "make.py:make"]
    shared = {"people": [{"name": "Ann"}, {"name": "Bo"}], "sizes": [1, 2.5], "flag": True, "count": 3.0}
    shared["history"] = [{"role": "user", "content": "yes"}]
    tests = [
        {"vars": {"q": 'Is "it" <b>\\ok?\n', "tone": "dry"}},
        {"vars": {"q": ["yes", "no"], "tone": ["warm", "cold"]}},
        {"vars": {"q": "file://question.txt"}},
        {"vars": {"q": "file://data.yaml", "tone": "{{count}} times"}},
    ]
    return {
        "two.txt": "First {{q}}\n---\n\nSecond {{q}}\n",
        "one.md": "# Title\n---\n{{q}}\n",
        "chat.yaml": json.dumps(messages),
        "chat.json": messages,
        "make.cjs": "module.exports = ({ vars }) => [{ role: 'user', content: `${vars.count} {{ flag }}` }];",
        "make.py": "def make(context):\n    return 'Made ' + context['vars']['people'][0]['name']\n",
        "question.txt": "\n yes, from a file \n\n",
        "data.yaml": "a: [1, two]\n",
        "config.json": {
            "prompts": [{"raw": each, "label": f"p{n}"} for n, each in enumerate(texts)]
            + [f"file://{each}" for each in files],
            "providers": [chat(url)],
            "defaultTest": {"vars": shared, "assert": [{"type": "contains", "value": "yes"}]},
            "tests": tests,
        },
    }


def providers(url):
    own = {"apiBaseUrl": f"{url}/v1", "apiKey": "k"}
    http = {"url": f"{url}/agent", "method": "POST", "headers": {"Content-Type": "application/json"}}
    http["body"] = {"text": "{{prompt}}", "q": ["{{q}}"], "n": 1}
    listed = [
        chat(url, "a", temperature=0.5, seed=1, stop=["x"], passthrough={"top_k": 3}),
        chat(url, "gpt-5-mini", temperature=0.5, max_tokens=9, reasoning_effort="low"),
        chat(url, "o3-mini", max_completion_tokens=99),
        {"id": "openai:responses:gpt-4.1", "config": own | {"instructions": "Be brief."}},
        {"id": "anthropic:messages:claude-sonnet-4-6", "config": own | {"apiBaseUrl": url}},
        {"id": "anthropic:messages:claude-opus-4-7", "config": own | {"apiBaseUrl": url, "max_tokens": 50}},
        {"id": "openrouter:meta/llama", "config": own},
        {"id": "azure:chat:mine", "config": own | {"apiBaseUrl": url}},
        {"id": "http", "config": http | {"transformResponse": "json.sent.text"}},
        {"id": "http", "config": http | {"transformResponse": "json.sent.q.join('-').toUpperCase()"}},
        {"id": "http", "config": http | {"transformResponse": "json"}, "transform": "output.sent.text"},
        {
            "id": "http",
            "config": http | {"body": '{"text": {{ prompt | dump }}}', "transformResponse": "json.sent.text"},
        },
        {"id": "file://agent.py", "config": {"tail": "!"}},
        {"id": "file://agent.mjs", "transform": "output.said"},
        "exec: sh agent.sh",
        "echo",
    ]
    labelled = [
        ({"id": each} if isinstance(each, str) else each) | {"label": f"v{n}"}
        for n, each in enumerate(listed)
    ]
    return {
        "agent.py": "def call_api(prompt, options, context):\n"
        "    return {'output': context['vars']['q'] + options['config']['tail']}\n",
        "agent.mjs": "export default class { id = () => 'a'; callApi = (said) => ({ output: { said } }); }",
        "agent.sh": 'echo " $1 "',
        "tests.csv": "q,__expected1,__expected2,__description\nyes,Say yes,,whole\n"
        "no,contains: no,fn:output.length < 7,\n"
        '"a, b","not-icontains-any: A, z",,\nyes,python: output.endswith("!"),,\nyes,levenshtein(4):yes,,\n',
        "config.json": {"prompts": ["Say {{q}}"], "providers": labelled, "tests": "file://tests.csv"},
    }


def configs(url):
    """Each config's files. The model at `url` repeats what it is asked, and grades by the SCORE in a text."""
    embedding = chat(url) | {"id": "openai:embedding:e"}
    grader = {"options": {"provider": {"text": chat(url, "grader"), "embedding": embedding}}}
    scores = [f"SCORE={each}" for each in (0, 6, 7, 8, 10)]
    lowered = {"options": {"transform": "output.toLowerCase()"}}
    return {
        "texts": crossed(ON_TEXTS, TEXTS),
        "json": crossed(ON_JSON, JSONS),
        "code": crossed(IN_CODE, ["yes", "7", ""]),
        "transformed": crossed(ON_TEXTS[:12], TEXTS[:14], defaultTest=lowered),
        "graded": crossed(GRADED, scores, defaultTest=grader),
        "prompts": prompts(url),
        "providers": providers(url),
    }
