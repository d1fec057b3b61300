"""What the words around a stretch of digits say that it is."""

from functools import lru_cache

from evalspec.scorers.pii.patterns import lazy

_PHONE_WORD = (
    r"(?<![a-z])(?:(?:(?:tele|cell|mobile)?phones?|mob(?:ile?|iel)?|fax)(?:number)?"
    r"|tel|ph|cell|landline|(?:hot|help)line|whatsapp|sms"
    r"|(?:call|text|reach|contact|dial|ring)(?:ed|ing|back)?|t[eé]l(?:[eé](?:fo|ph)\w*)?|m[oó]vil|cel+ular\w?"
    r"|handy\w*|rufnummer|bel|appele[rz]|ll[aá]m\w+|телефон\w*)(?![a-z])|电话|電話|手机|전화"
)
_OTHER_WORD = (
    r"(?<![a-z])(?:order|invoice|tracking|reference|ref|confirmation|booking|reservation|ticket|case|account"
    r"|serial|sku|isbn(?:-1[03])?|imei|model|part|item|product|transaction|policy|claim|shipment|parcel"
    r"|version|build|code|id|price|total|amount|balance|bestel+n\w+)(?![a-z])"
)
# After a phone word these make it part of another name: `mobile users`, `cell count`, `text length`.
_QUANTITY_WORD = (
    r"(?:count|volume|length|size|revenue|sales|traffic|usage|density|market|budget|cost|population|rate"
    r"|users?|subscribers|subscriptions|downloads|installs|visits|visitors|views|sessions|tokens|minutes"
    r"|units|shipments|sold|sent)(?![a-z])"
)
_SOMEONES_NUMBER = (
    rf"(?<![a-z])(?:my|your|his|her|their|our|(?!{_OTHER_WORD}|today)[a-z]+['’]s)"
    r"(?: new| direct| private)? number(?= is| was| on file|[ *]*(?::|\Z))"
)
_LINE_LABEL = r"(?:home|work|office|mobile|cell|fax|phone|tel|main|direct)(?![a-z])"
_LETTER = lazy(r"[^\W\d_]")
_FILLER = r"(?:numbers?|nummer|nr|no|is|was|me|us|you|him|her|them|back|es|ist|est|au|al|op)"
_MARKS = r"[ \t:：#=*_\"'`|(\[>-]"
_CALLED_PHONE = lazy(
    rf"(?:{_PHONE_WORD}|{_SOMEONES_NUMBER})(?:"
    rf"\.?(?:{_MARKS}*{_FILLER}(?![a-z])(?:(?<=n[or])\.)?){{0,3}}|[号码碼番是は번호]{{1,4}}"
    rf"|(?:[ *]+(?!{_OTHER_WORD}|{_QUANTITY_WORD})[^\W\d][\w'’]*){{1,7}}?(?: (?:at|on|is|as|to)|:)"
    rf")(?:{_MARKS}|(?<=[:*])\n)*\Z"
)
_OTHER_BEFORE = lazy(
    rf"(?:(?:{_OTHER_WORD})\.?(?:{_MARKS}*(?:number|no\.?|nr\.?|is|was)){{0,2}}[ :#=*_\"'`]*"
    r"|[a-z\d][-_]|(?<!\\)[a-z]|[#$€£¥₹]|[$€£¥₹] |\b(?:usd|eur|gbp) "  # joined to an id, or an amount
    r"|://\S*[/=]|\b[a-z]{2}\d\d [a-z]{4} )\Z"  # in a URL, or the end of an IBAN
)
_OTHER_AFTER = lazy(
    rf"(?![-_]?(?:x\d|ext|{_LINE_LABEL}))(?:[a-z]|[-_][a-z\d])| ?[%€£]| ?(?:usd|eur|gbp|dollars|euros?)\b"
)
_LINE_LABEL_BEFORE = lazy(rf"(?<![a-z]){_LINE_LABEL}[-_]\Z")
_HEADING = lazy(
    rf"[*_`\"]*(?:(?!{_OTHER_WORD})[\w'’]+[ _])?(?:{_PHONE_WORD})\.?(?:[ _]?(?:numbers?|nr|no|#|\d)\.?)?"
    r"(?: \(\w+\))?[*_`\"]*"
)


@lru_cache(maxsize=1)  # Asked again for each length of a candidate.
def is_called_phone(before: str) -> bool:
    # In a table of numbers, the first test spares the second, which tries every word at every place.
    return bool(_LETTER().search(before) and _CALLED_PHONE().search(before.lower()))


def is_something_else(before: str, after: str) -> bool:
    if _OTHER_AFTER().match(after.lower()):
        return True
    return bool(_OTHER_BEFORE().search(before.lower()) and not _LINE_LABEL_BEFORE().search(before.lower()))


def is_phone_heading(cell: str) -> bool:
    return bool(_HEADING().fullmatch(cell.lower()))
