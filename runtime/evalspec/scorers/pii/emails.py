"""Email addresses, found outwards from the `@` so that the work stays linear."""

from collections.abc import Iterator

from evalspec.scorers.pii.patterns import lazy

# Latin, Greek and Cyrillic. Scripts that put no space between words would swallow the sentence.
_LETTER = "A-Za-z\u00c0-\u052f"
_DOMAIN = lazy(rf"@(?:[{_LETTER}0-9][{_LETTER}0-9-]{{0,62}}\.){{1,8}}([{_LETTER}]{{2,24}})")
_REVERSED_NAME = lazy(rf"(?:[{_LETTER}0-9%+'-]|_\\?|\.(?!\.))*[{_LETTER}0-9]")
_LONGEST_NAME = 64
_FILE_SUFFIXES = frozenset({"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json"})


def find_emails(text: str) -> Iterator[tuple[int, int]]:
    if "@" not in text:
        return
    for domain in _DOMAIN().finditer(text):
        at = domain.start()
        name = _REVERSED_NAME().match(text[max(0, at - _LONGEST_NAME) : at][::-1])
        # `logo@2x.png` is a file and `git@host.org` a repository.
        if name and domain[1].lower() not in _FILE_SUFFIXES and name[0][::-1] != "git":
            yield at - name.end(), domain.end()
