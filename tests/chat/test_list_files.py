from support.openai_server import OpenAIServer, in_turn


def test_messages_and_tools_come_from_files(project):
    project.write(
        "messages.yaml", '- {role: system, content: Be brief.}\n- {role: user, content: "{{ row.q }}"}'
    )
    project.write("tools.json", [{"name": "lookup", "description": "Finds an order.", "result": "sent"}])
    with OpenAIServer(in_turn("Hi.")) as server:
        target = {"type": "openai", "model": "m", "base_url": server.base_url}
        target |= {"input": {"file": "messages.yaml"}, "tools": {"file": "tools.json"}}
        project.suite([{"q": 'Say "hi"'}], {"ok": {"type": "equals", "expected": "Hi."}}, target)
        assert project.run().code == 0
    [body] = server.bodies
    assert body["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": 'Say "hi"'},
    ]
    assert body["tools"][0]["function"]["name"] == "lookup"
