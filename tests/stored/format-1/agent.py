def answer(say, version):
    calls = [{"name": "lookup", "arguments": {"version": version}, "result": {"ok": True}}, {"name": "log"}]
    return {"answer": say, "tool_calls": calls, "trace_id": "t1", "usage": {"input_tokens": 3, "cost": 0.01}}
