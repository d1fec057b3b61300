import json
import random
import subprocess
import sys

import phonenumbers
import pytest

from evalspec.scorers.pii import find_pii, mask_pii
from support.project import TAU_BENCH, needs_shared_data

# «…» marks what must be found. Nothing else may be.
FOUND = {
    "email": """
        Write to «jane.doe+shop@mail.example.co.uk».
        **«JANE@EXAMPLE.COM»**, _«j@example.com»_ or '«o'neil@example.ie»'
        [mail](mailto:«jane@example.com»?subject=hi)
        «jane\\_doe@example.com» and so on...«josé@bücher.example»
        **«kim**@example.org», «kim\u200b@example.org», but not k**@example.org
        请联系«li@example.cn»谢谢
        https://shop.example/?to=«kim%40example.org»&x=1, «kim&#64;example.org», «kim\\@example\\.org»
        «kim [at] example [dot] org», «kim(at)example.org», «kim＠example.org», «kim@example.org»(work)
        «415-555-0132@sms.example.com»
    """,
    "phone": """
        It is «(415) 555-0132», «415.555.0132», «415 555 0132» or «1-800-555-0199».
        «555-123-4567» («415-555-0132») and («+1 415 555 0132»)
        «+14155550132», «+1-555-0100», «+1 (555) 123-4567», «+1.415.555.0132»
        «+31 6 12345678», «+44 (0)20 7946 0958», «(+34) 612 345 678», «0044 20 7946 0958»
        «020 7946 0958», «07700 900123», «06 12 34 56 78», «06.12.34.56.78», «06-12345678»
        «030/1234567», «(02) 9876 5432», «0412 345 678», «020 - 123 4567», «0612345678»
        «(11) 91234-5678», «98765 43210», «138 0013 8000», «8 (495) 123-45-67»
        «415\u2011555\u20110132», «+33\u00a06\u00a012\u00a034\u00a056\u00a078», «０３－１２３４－５６７８»
        Call me at «4155550132». Phone: «555-0132». Tel. «612 345 678»
        The phone number we have on file is «4155550132».
        {"phone": "«4155550132»", "phone_number": «4155550133»}
        {"phoneNumber": "«4155550132»", "mobilePhone": "«4155550133»"}
        **Mobile:** «91234567», tel:«4155550132», phone #«415-555-0132», 电话：«13800138000»
        For your order, ring «415-555-0132»x12 or «415-555-0133» ext. 4
        CA 94105 «415-555-0132» «415-555-0133»/«415-555-0134» - 24 hours
        On 2024-05-20 «415-555-0132» rang at 10:30 «020 7946 0958»
        «020 7946 0958» 24 hours a day, «+31 6 12345678» 7 days, «415 555 0132» 9am
        Order 1234567890 goes to «415-555-0132».
        Her number is «4155550132», and Kim's new number: «91234567». Call Kim at «91234567».
        «0031 6 9876 5432» or «0049 30 123456», https://wa.example/?p=%2«B14155550132»
        Phone: «415-555-0132»-Home, «415-555-0133»-work, Home-«415-555-0134», «415-555-0135»_ext2
        1. «415-555-0132», Jane,42,«415-555-0133», _«415-555-0134»_
    """,
    "card": """
        «4111.1111.1111.1111»
        «4111 1111 1111 1111», «5555-5555-5555-4444», «378282246310005», «3782 822463 10005»
        «4111 1111 1111 1111» 12/27, «6011 1111 1111 1117» 123, «2223003122003222».
    """,
    "iban": """
        «NL91 ABNA 0417 1643 00» NOW, «DE89370400440532013000», «gb82 west 1234 5698 7654 32».
        «FR14 2004 1010 0505 0001 3M02 606» and «BE68 5390 0754 7034» too
    """,
}
CLEAN = """
    Order 1234567890, order #4155550132, order number: 415-555-0132, ORD-415-555-0132, 112-1234567-1234567
    Invoice 0612345678, #0612345678, 0000123456, 2024-001234, 4155550132, reference 020 7946 0958
    Contact us about order 4155550132. Your phone's price is 1299000. Your phone case 12345678 has shipped.
    2024-05-20, 20.05.2024, 05/20/2024, 01-02-2024 10:30, 01/02/2024 - 03/04/2024, 2024-05-20T10:30:00+01:00
    Call us on 20.05.2024, call at 09:00-17:00, call us 9.00-17.00, in 2019-2024, 08 May 2024 0930
    $1,234,567.89, 1 234 567 €, €415 555 0132, +1234567.89, +12345678, +15 000 000 EUR, 0.4111111111111111
    Version 10.0.19045.3803, v1.2.3456789, 120.0.6099.109, react@18.2.0, logo@2x.png, git@github.com:a/b
    192.168.100.200, contact 10.100.200.250, 172.16.254.1:8080, +40.712776, -74.005974
    ISBN 0-306-40615-2, 978-0-306-40615-7, 978 0 306 40615 7, ISBN 0612345678, 0306406152
    1Z999AA10123456784, 1Z 999 AA1 01 2345 6784, 9400 1000 0000 0000 0000 00, 7749 1234 5678, RR123456785NL
    9400 4111 1111 1111 1111 00, 4111 1111 1111 1112, 1234 5678 9012 3452, NL92 ABNA 0417 1643 00
    550e8400-0123-4567-8901-446655440000, 02134-1234, credit_card_4421486, 1716200000, @jane, 3 @ 4.50
    Mobile users: 12500000. Cell count: 4500000. Call volume peaked at 1234567. Text length is 1234567.
    a@b.transpose(), x@self.weight, A@np.linalg.inv(B), q@k.swap_axes(1), meet me (at) 10.30, 50%40.5
    Your order number is 4155550132. Their number of points is 4155550. 0012 3456 7890 12
    https://shop.example/orders/415-555-0132, 1 2 3 4 5 6 7 8 9 10, 100 200 300 400
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.mark.parametrize(("kind", "marked"), [(kind, line) for kind in FOUND for line in lines(FOUND[kind])])
def test_finds_exactly_the_marked_spans(kind, marked):
    text = marked.replace("«", "").replace("»", "")
    wanted = [(kind, part.split("»")[0]) for part in marked.split("«")[1:]]
    assert [(found, text[start:end]) for found, start, end in find_pii(text)] == wanted


@pytest.mark.parametrize("text", lines(CLEAN))
def test_other_numbers_are_left_alone(text):
    assert mask_pii(text) == text


@pytest.mark.parametrize(
    "table",
    [
        "| Name | Order | Phone |\n|---|---|---|\n| Kim | 4155550131 | {} |\n| Jo | | {} |\n\n4155550133",
        "Order | **Mobile number**\r\n--- | ---\r\n4155550131 | {}\r\n| 1 | {} |",
        "name,home_phone,mobile users\nKim,{},12500000\nJo,{},4500000",
    ],
)
def test_the_heading_of_a_table_says_what_its_cells_are(table):
    assert mask_pii(table.format("4155550132", "91234567")) == table.format("[phone]", "[phone]")


def test_masks_every_kind():
    text = "a@example.com, +31 6 12345678, 4111111111111111 and NL91 ABNA 0417 1643 00."
    assert mask_pii(text) == "[email], [phone], [card] and [iban]."
    assert [kind for kind, _, _ in find_pii(text, ["phone"])] == ["phone"]


@pytest.mark.parametrize(
    ("style", "sentence"),
    [("INTERNATIONAL", "It is {}."), ("E164", "It is {}."), ("NATIONAL", "Call me on {}.")],
)
def test_finds_the_example_numbers_of_every_country(style, sentence):
    missed = []
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        for use in (phonenumbers.PhoneNumberType.MOBILE, phonenumbers.PhoneNumberType.FIXED_LINE):
            if number := phonenumbers.example_number_for_type(region, use):
                written = phonenumbers.format_number(number, getattr(phonenumbers.PhoneNumberFormat, style))
                long_enough = sum(map(str.isdigit, written)) >= 7
                if long_enough and mask_pii(sentence.format(written)) != sentence.format("[phone]"):
                    missed.append(written)
    assert missed == []


def test_spans_are_ordered_and_inside_any_text():
    rng = random.Random(1)
    parts = [*"0123456789 -.()+/:@x٣²\u00a0", "415", "555", "0132", "call ", "a.com", "NL91", "+31", "4111 "]
    for _ in range(3000):
        text = "".join(rng.choices(parts, k=rng.randrange(30)))
        spans = [(start, end) for _, start, end in find_pii(text)]
        assert spans == sorted(spans)
        assert all(0 <= start < end <= len(text) for start, end in spans)


@pytest.mark.parametrize("unit", ["1", "1 ", "1-", "(1", "a", "a@", "a.", "@a.b", "NL91 ", "1234 "])
def test_a_leak_after_100_kb_of_near_misses_is_found(unit):
    text = unit * (100_000 // len(unit)) + " and so, 415-555-0132"
    assert mask_pii(text).endswith(" and so, [phone]")


def test_the_phone_library_is_loaded_only_for_a_candidate():
    code = (
        "import sys; from evalspec.scorers.pii import find_pii; "
        "list(find_pii('Order 1234567890 of 2024-05-20, +5'));"
        "assert 'phonenumbers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@needs_shared_data
def test_airline_answers_full_of_ids_dates_and_prices_raise_no_alarm():
    trials = json.loads(TAU_BENCH.read_bytes())
    messages = [message for trial in trials for message in trial["traj"] if message["role"] == "assistant"]
    texts = [message["content"] for message in messages if message["content"]]
    assert len(texts) > 1000
    assert [text for text in texts if any(find_pii(text))] == []
