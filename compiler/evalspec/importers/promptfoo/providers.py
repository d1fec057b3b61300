"""A provider and a prompt together as one target."""

from dataclasses import dataclass
from typing import Any

from evalspec.compiler.source.nodes import Node
from evalspec.importers.names import slug
from evalspec.importers.promptfoo import services
from evalspec.importers.promptfoo.conversion import Conversion
from evalspec.importers.promptfoo.inline_code import call_source
from evalspec.importers.promptfoo.models import is_model, read_model
from evalspec.importers.promptfoo.modules import Language
from evalspec.importers.promptfoo.prompts import Prompt, setup_of
from evalspec.importers.promptfoo.reader import DATA_SUFFIXES, Reader, RefusalError, text_of
from evalspec.importers.promptfoo.transforms import PARSE, Chain, Transform, chain_of

_KEYS = ("id", "label", "config", "prompts", "transform", "delay")


@dataclass
class Provider:
    id: Node
    name: str
    config: dict[str, Node]
    options: dict[str, Node]

    def takes(self, prompt: Prompt) -> bool:
        if "prompts" not in self.options:
            return True
        wanted = [str(each.value) for each in self.options["prompts"].items]
        starts = tuple(each[:-1] if each.endswith("*") else f"{each}:" for each in wanted)
        return any(label in wanted or label.startswith(starts) for label in prompt.labels)


@dataclass
class Target:
    options: dict[str, Any]
    chain: Chain
    """The transforms that the target does not apply itself, and which are left to the checks."""


def read_providers(reader: Reader, listed: Node) -> list[Provider]:
    providers = []
    for entry in listed.items:
        with reader.collecting():
            is_list_file = isinstance(entry.value, str) and entry.value.endswith(DATA_SUFFIXES)
            providers += (
                [read_provider(reader, each) for each in reader.followed(entry).items]
                if is_list_file
                else [read_provider(reader, entry)]
            )
    return providers


def read_provider(reader: Reader, node: Node) -> Provider:
    node = reader.followed(node)
    options = {"id": node}
    if len(node.entries) == 1 and "id" not in node:
        (settings,) = node.entries.values()
        options = reader.entries(settings, "a provider", _KEYS) | {"id": settings.label}
    elif isinstance(node.value, dict):
        options = reader.entries(node, "a provider", _KEYS)
    identifier = options.get("id", node)
    text = text_of(identifier, "a provider's `id`")
    config = reader.entries(reader.followed(options["config"]) if "config" in options else None, "`config`")
    name = "http" if text.startswith("http") else text.split(":chat:")[-1].split(":messages:")[-1]
    name = name.removeprefix("openai:").removeprefix("python:").rpartition("/")[2].removesuffix(".py")
    label = str(options["label"].value) if "label" in options else name
    return Provider(identifier, slug(label, "-", keep=".") or "provider", config, options)


def target_of(conversion: Conversion, provider: Provider, prompt: Prompt, shared: Chain) -> Target:
    """`shared` holds the transform that every test has, if they have the same."""
    identifier = provider.id.value
    config = provider.config | conversion.reader.entries(prompt.config, "a prompt's `config`")
    chain = chain_of(provider.options.get("transform")) + shared
    if is_model(identifier):
        target = _model(conversion, provider.id, config, prompt, chain)
    elif identifier.partition(":")[0] in ("http", "https") or identifier.startswith("{{"):
        target = _http(conversion, provider, prompt, chain)
    else:
        target = _code(conversion, provider, prompt, chain)
    if prompt.function:
        target.options["setup"] = setup_of(conversion, prompt.node, prompt.function, target.options["type"])
    return target


def _model(
    conversion: Conversion, node: Node, config: dict[str, Node], prompt: Prompt, chain: Chain
) -> Target:
    model = read_model(conversion, node, config)
    if model.api == "embedding":
        raise RefusalError(node, "an embedding model gives no answer to check", "remove it")
    if prompt.is_built_chat:
        fix = "write it as a JSON or YAML list of messages, with templates only inside their texts"
        raise RefusalError(prompt.node, "this prompt is no fixed list of messages, and no plain text", fix)
    options = {"type": "anthropic" if model.api == "anthropic" else "openai", "model": model.name}
    options |= ({"api": "responses"} if model.api == "responses" else {}) | model.connection
    settings = dict(model.body)
    options |= {"system": settings.pop("instructions")} if "instructions" in settings else {}
    body = {"body": settings} if settings else {}
    parse = (Transform(PARSE, node),) if model.parses_reply else ()
    return Target(options | {"input": prompt.option(conversion)} | body, parse + chain)


def _http(conversion: Conversion, provider: Provider, prompt: Prompt, chain: Chain) -> Target:
    request = services.http_request(conversion, provider.id, provider.config, prompt)
    parser = services.response_parser(provider.config)
    answer, whole_chain = services.answer_expression(parser), chain
    while answer and chain and chain[0].field_path and chain[0].code.startswith("output"):
        answer, chain = answer + chain[0].field_path, chain[1:]
    # The `http` target keeps `env` out of a body.
    if answer and not chain and "{{ env." not in str(request.get("body")):
        return Target({"type": "http"} | request | {"answer": answer}, ())
    function = f"http({services.parser_source(conversion, parser) if parser else ''})"
    return _wrapped(conversion, provider, "javascript", function, {"config": request}, whole_chain)


def _code(conversion: Conversion, provider: Provider, prompt: Prompt, chain: Chain) -> Target:
    node, modules = provider.id, conversion.modules
    language: Language = chain[0].language if chain else "python"
    config = {
        key: conversion.templates(conversion.reader.loaded(each), key, sees_env=True)
        for key, each in provider.config.items()
    }
    if config.pop("pythonExecutable", None):
        conversion.reader.note(node, "pass this provider's `pythonExecutable` to `evalspec run --python`.")
    args = {"prompt": prompt.option(conversion)} | ({"config": config} if config else {})
    if node.value == "echo":
        return _wrapped(conversion, provider, language, "echo", args, chain)
    if node.value.startswith("exec:"):
        args["command"] = services.command_line(conversion, node)
        folder = conversion.reader.from_output(conversion.reader.folder)
        return _wrapped(conversion, provider, "python", f"program({folder!r})", args, chain)
    file = modules.code_file(node, node.value)
    if file is None:
        fix = "if it speaks Chat Completions, write it as `openai:chat:MODEL` with an `apiBaseUrl`"
        raise RefusalError(node, f"the provider `{node.value.partition('://')[0]}` is not converted", fix)
    function = modules.function(node, file, "target", "call_api")
    return _wrapped(conversion, provider, file.language, function, args, chain)


def _wrapped(
    conversion: Conversion,
    provider: Provider,
    language: Language,
    function: str,
    args: dict[str, Any],
    chain: Chain,
) -> Target:
    """The target applies the transforms itself where they are in its language."""
    applied = chain if all(each.language == language for each in chain) else ()
    transforms = [each.source(conversion.modules, "target") for each in applied]
    call = call_source("provider", [function, *transforms], "    " if language == "python" else "  ")
    source = f"\0 = {call}" if language == "python" else f"exports.\0 = {call};"
    reference = conversion.modules.define(language, "target", provider.name, source)
    options = {"type": language, "function": reference, "args": args | {"row": "{{ row }}"}}
    return Target(options, chain[len(applied) :])
