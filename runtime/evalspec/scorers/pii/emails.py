"""Email addresses, found outwards from the `@` so that the work stays linear."""

import re
from collections.abc import Iterator

from evalspec.scorers.pii.patterns import lazy

# Latin, Greek and Cyrillic. Scripts that put no space between words would swallow the sentence.
_LETTER = "A-Za-z\u00c0-\u052f"
# As links, HTML, Markdown and JSON escape them, and as people disguise them.
_AT = r"\\?@|＠|%40|&#0?64;|&#x40;|&commat;|\\u0040|[\[({](?:at|AT)[\])}] ?"
_DOT = r"(?:\\?\.|%2E| ?[\[({](?:dot|DOT|\.)[\])}] ?)"
_SIGNS = ("@", "＠", "%40", "&#", "&commat;", "\\u0040", "at]", "at)", "at}", "AT]", "AT)", "AT}")
_DOMAIN = lazy(rf"(?:{_AT})((?:[{_LETTER}0-9][{_LETTER}0-9-]{{0,62}}+{_DOT}){{1,8}})([{_LETTER}]{{2,24}})")
_COMMON_ENDING = lazy(r"(?i)com|org|net|edu|gov|info|example|[a-z]{2}")
_CALL = lazy(r"\w{0,40}(?:\(|\[(?!\^?\d+\]))")
_REVERSED_NAME = lazy(rf"(?:[{_LETTER}0-9%+'-]|_\\?|\.(?!\.))*[{_LETTER}0-9]")
_LONGEST_NAME = 64
_BOLD_NAME = lazy(r"(?<!\w)\*\*[\w.+-]+\*\*\Z")
_WITHOUT_WIDTH = "\u200b\u200c\u200d\u2060\ufeff"
_FILE_SUFFIXES = frozenset({"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json"})


def find_emails(text: str) -> Iterator[tuple[int, int]]:
    if not any(sign in text for sign in _SIGNS):
        return
    for domain in _DOMAIN().finditer(text):
        end = domain.start()
        if text[end] in "[({" and text[end - 1 : end] == " ":
            end -= 1
        before = text[max(0, end - _LONGEST_NAME) : end]
        # `**kim**@` is bold, and `k**@` is masked.
        end -= 2 if _BOLD_NAME().search(before) else len(before) - len(before.rstrip(_WITHOUT_WIDTH))
        name = _REVERSED_NAME().match(text[max(0, end - _LONGEST_NAME) : end][::-1])
        # `git@host.org` is a repository.
        if name and name[0][::-1] != "git" and not _is_code(text, domain):
            yield end - name.end(), domain.end()


def plain_email(address: str) -> str:
    """Without escapes, disguises or capitals."""
    return re.sub(_DOT, ".", re.sub(rf" ?(?:{_AT})", "@", address)).replace("\\", "").casefold()


def _is_code(text: str, domain: re.Match[str]) -> bool:
    """`logo@2x.png` is a file, and `a@b.transpose()` and `x@self.weight` are products of matrices."""
    host, ending = domain.groups()
    if ending.lower() in _FILE_SUFFIXES:
        return True
    if _COMMON_ENDING().fullmatch(ending):
        return False
    return host.startswith(("self.", "np.", "torch.")) or bool(_CALL().match(text, domain.end()))
