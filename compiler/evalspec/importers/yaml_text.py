"""Values as YAML that is pleasant to edit, and that evalspec reads back unchanged."""

import io
import re
from typing import Any

import yaml

from evalspec.datasets.yaml.scalars import plain_value

_WIDTH = 110
_LONGEST_ON_ONE_LINE = 85


class Quoted(str):
    """Text that is never written as a block, whose last line break some options drop."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def yaml_text(value: dict[str, Any] | list[Any]) -> str:
    """With a blank line around each entry that takes several lines."""
    entries = [{key: value[key]} for key in value] if isinstance(value, dict) else [[each] for each in value]
    text, was_long = "", False
    for entry in entries:
        node = _Dumper(io.StringIO()).represent_data(entry)
        node.flow_style = False  # type: ignore[attr-defined]
        part = yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=_WIDTH)
        is_long = part.count("\n") > 1
        text += ("\n" if text and (is_long or was_long) else "") + part
        was_long = is_long
    return text


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style = None
    if re.search("[\x85\u2028\u2029]", text):
        style = '"'
    elif "\n" in text:
        # A block that keeps several line breaks would take in the blank line after it.
        style = '"' if isinstance(text, Quoted) or text.endswith("\n\n") or not text.strip() else "|"
    elif len(text) > _LONGEST_ON_ONE_LINE and " " in text and not isinstance(text, Quoted):
        style = ">"
    elif "\\" in text:
        style = "'"
    elif "{{" in text or text.startswith("\xa0") or plain_value(text) != text:
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style)


def _is_short(value: Any) -> bool:
    shown = repr(value)
    return len(shown) - shown.count("'") <= _LONGEST_ON_ONE_LINE + 10 and "\\n" not in shown


def _mapping(dumper: _Dumper, value: dict[str, Any]) -> yaml.Node:
    is_flat = not any(isinstance(each, dict) for each in value.values())
    return dumper.represent_mapping("tag:yaml.org,2002:map", value.items(), is_flat and _is_short(value))


def _list(dumper: _Dumper, value: list[Any]) -> yaml.Node:
    is_flat = not any(isinstance(each, dict) for each in value)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", value, is_flat and _is_short(value))


_Dumper.add_representer(str, _text)
_Dumper.add_representer(Quoted, _text)
_Dumper.add_representer(dict, _mapping)
_Dumper.add_representer(list, _list)
