import re
from collections.abc import Iterator

from evalspec.compiler.kinds.base import KindRules, Mistake

_BLOCK_OR_COMMENT = re.compile(r"\{[%#]")
_JSON_START = re.compile(r'[\s\[]*\{\s*"')
_ESCAPED_TYPE = re.compile(r"[^{]*(json|xml|urlencoded)", re.IGNORECASE)


class Rules(KindRules):
    whole_inputs = ("body",)

    def mistakes(self) -> Iterator[Mistake]:
        body = self.block.get("body")
        if isinstance(body, str) and _BLOCK_OR_COMMENT.search(body) and self._is_escaped(body):
            message = "`body` has a template block or comment, so its values cannot be escaped"
            fix = "write it as a YAML mapping, or use only `{{ … }}`"
            yield Mistake(self.block["body"], "template", message, fix)

    def _is_escaped(self, body: str) -> bool:
        headers = {name.lower(): value for name, value in self.block.get("headers", {}).items()}
        if "content-type" in headers:
            return bool(_ESCAPED_TYPE.match(str(headers["content-type"])))
        return bool(_JSON_START.match(body))
