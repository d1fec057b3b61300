"""The Pydantic AI agent behind FastAPI. Its argument is the descriptor of a listening socket."""

import asyncio
import sys

import uvicorn
from fastapi import FastAPI
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from with_pydantic_ai import answer

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)

app = FastAPI()
eight_rows = asyncio.Barrier(8)


@app.get("/ready")
def ready():
    return True


@app.post("/chat")
async def chat(body: dict):
    await eight_rows.wait()
    return {"reply": (await answer(body["message"])).output}


uvicorn.run(app, fd=int(sys.argv[1]), log_level="warning")
