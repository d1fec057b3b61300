"""Stands in for a language model, so that the example needs no key. It follows two rules."""

import re

from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel


async def reply(messages, info):
    parts = messages[-1].parts
    results = [part.model_response_str() for part in parts if isinstance(part, ToolReturnPart)]
    if results:
        return ModelResponse([TextPart(" ".join(results))])
    request = parts[-1].content
    tool = "cancel_order" if "cancel" in request.lower() else "lookup_order"
    calls = [ToolCallPart(tool, {"order_id": int(order)}) for order in re.findall(r"\d+", request)]
    return ModelResponse(calls or [TextPart("Which order do you mean?")])


offline_model = FunctionModel(reply)
