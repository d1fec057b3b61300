"""How close the answer is to an expected text: in characters, or in meaning."""

from collections.abc import Callable
from math import fsum, hypot
from typing import Annotated, Any

from msgspec import Meta, Struct

from evalspec.errors import RowError
from evalspec.kinds import Call, Case, Check, Context, Finding, Judge, Options
from evalspec.providers.connection import Connection
from evalspec.providers.prices import Prices, expect_replies
from evalspec.scorers._text import composed, not_blank
from evalspec.transcripts.usage import reply_usage

Texts = Callable[[Case], tuple[str, str]]
_SHORT = 70_000


def build(options: Options, context: Context) -> Check | Judge:
    render = options.text("expected")
    fold = str.casefold if options["ignore_case"] else str

    def texts(case: Case) -> tuple[str, str]:
        expected = not_blank(render(case.scope)).strip()
        return fold(case.answer.strip()), fold(expected)

    return _Embeddings(options, context, texts) if "model" in options else _edit_distance(texts)


def _edit_distance(texts: Texts) -> Check:
    from rapidfuzz.distance import Levenshtein

    def check(case: Case) -> Finding:
        answer, expected = map(composed, texts(case))
        length = max(len(answer), len(expected))
        edits = (
            Levenshtein.distance(answer, expected) if length <= _SHORT else _long_distance(answer, expected)
        )
        return Finding((length - edits) / length, f"edit distance {edits} over {length} characters")

    return check


def _long_distance(answer: str, expected: str) -> int:
    """The work grows with the length times the edits, so long texts are compared only if they are close."""
    from rapidfuzz.distance import Levenshtein

    shorter, longer = sorted(map(len, (answer, expected)))
    most = longer if shorter * longer <= _SHORT**2 else _SHORT**2 // longer
    edits = Levenshtein.distance(answer, expected, score_cutoff=most)
    if edits > most:
        raise RowError(
            f"the texts have up to {longer:,} characters and differ by more than {most:,} edits, "
            "which takes too long to count. Compare shorter texts."
        )
    return edits


class _Embedding(Struct):
    embedding: list[float]


class _Reply(Struct):
    data: Annotated[list[_Embedding], Meta(min_length=2, max_length=2)]
    usage: dict[str, Any] | None = None


class _Embeddings(Judge):
    def __init__(self, options: Options, context: Context, texts: Texts) -> None:
        self._model = str(options["model"])
        expect_replies(self._model, context)
        self._connection = Connection(options, context)
        self._prices = Prices(context, self._connection.base_url)
        self._texts = texts

    def request(self, case: Case) -> Any:
        body = {"model": self._model, "input": list(self._texts(case)), "encoding_format": "float"}
        return self._connection.settings | {"body": body}

    async def send(self, request: Any, call: Call) -> Finding:
        if not request["body"]["input"][0]:
            # The API refuses to embed empty text.
            return Finding(0.0, "the answer is blank")
        reply = await self._connection.post("embeddings", request["body"], _Reply, call, "OpenAI's")
        first, second = (each.embedding for each in reply.data)
        scale = hypot(*first) * hypot(*second)
        if len(first) != len(second) or not scale:
            raise RowError(f"{self._model} gave embeddings that are zero or differ in length. Check `model`.")
        # Rounded, so that equal texts give exactly 1.
        cosine = round(fsum(a * b for a, b in zip(first, second, strict=True)) / scale, 9)
        metered = reply_usage(reply.usage, self._model)
        await self._prices.load(metered, call)
        usage = self._prices.usage(metered)
        return Finding(cosine, f"cosine similarity {cosine:.3f} by {self._model}", usage=usage)
