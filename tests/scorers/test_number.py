import random

from support.scoring import assert_outcomes

NUMBER = {"type": "number", "expected": "{{ row.expected }}"}


def test_numbers_are_not_compared_as_text(project):
    table = [
        (7, "17", "failed"),
        (7, "-7", "failed"),
        (7, "7.0", "passed"),
        (1250, "Total: (1,250)!", "passed"),
    ]
    assert assert_outcomes(project, NUMBER, table)[0] == "the last number is 17, not 7"


def test_ways_to_write_a_number(project):
    written = {
        -7: ["−7", "x=-7", "-$7", "$-7.00", "It is –7°C", "是-7", "**-7**", "-**7**", "-€ 7", "-USD 7"],
        7: [
            "5-7",
            "5–7 days",
            "5%-7%",
            "$5-$7",
            "5kg-7kg",
            "- 7",
            "3 + 4 = 7.",
            "So...7",
            "EUR7",
            "７",
            "_7_",
            "is __7__",
            "€ 7",
            "D 7",
            "7 for x_2, _y3 or a__4",
        ],
        0.5: [".5", "$.50", "5e-1"],
        1250000: ["1,250,000", "12,50,000", "1'250'000", "1\u202f250\u202f000", r"\boxed{1{,}250{,}000}"],
        1250: [r"1\,250", r"1,\!250"],
        25: [
            "25 for ORD-2024-001",
            "25 by 2024-05-20 at 10:30, or 21/05/2024",
            "25 in v2 or 1.2.3",
            "25 m^2 of H2O",
            "In 2024 25",
            "1 " * 50_000 + "so 25",
        ],
    }
    table = [(number, text, "passed") for number, texts in written.items() for text in texts]
    assert_outcomes(project, NUMBER, table)


def test_what_is_absent_or_ambiguous_fails_even_when_negated(project):
    answers = ["none", None, "ORD-7", "1,25", "0,250", "1.250,50", "1.250.000", "1 250", "3/4", "1,2,3"]
    answers += ["2^10", r"\frac{3}{4}", "1e99999", "1½", "1 ½"]
    assert_outcomes(project, NUMBER | {"negate": True}, [(1, answer, "not produced") for answer in answers])


def test_decimal_comma(project):
    table = [
        (1250.5, "1.250,50 €", "passed"),
        ("1250,5", "1 250,5", "passed"),
        (1.25, "1,250", "passed"),
        (1.25, "1.25", "not produced"),
    ]
    assert_outcomes(project, NUMBER | {"decimal_separator": ","}, table)


def test_expected_values(project):
    table = [("$1,250.00", "1250", "passed"), (0, "-0", "passed"), (10**40, str(10**40 + 1), "failed")]
    table += [(unusable, "1", "error") for unusable in ("", None, True, "one", "1 or 2", "1,5", [1])]
    assert_outcomes(project, NUMBER, table)


def test_tolerance_is_exact_and_the_wider_one_counts(project):
    table = [
        (1.0, "1.1", "passed"),
        (1.0, "1.1000000000000000000000000000000001", "failed"),
        (-200, "-202", "passed"),
        (-200, "-197.99", "failed"),
    ]
    reasons = assert_outcomes(project, NUMBER | {"tolerance": 0.1, "relative_tolerance": 0.01}, table)
    assert reasons[0] == "the last number is 1.1, within 0.1 of 1.0"


def test_a_pattern_picks_the_number(project):
    table = [
        (1500, "Wait 1,500 days, or 2 more.", "passed"),
        (2, "Wait 30 days, or 2 more.", "failed"),
        (2, "Wait some days, or 2 more.", "not produced"),
        (2, "2 weeks", "not produced"),
    ]
    assert_outcomes(project, NUMBER | {"pattern": r"(\S+) days"}, table)


def test_formatted_numbers_are_read_back(project):
    rng = random.Random(2)
    table = []
    for _ in range(300):
        number = rng.randrange(-(10 ** rng.randrange(1, 12)), 10 ** rng.randrange(1, 12)) / 100
        written = format(number, rng.choice([",.2f", ".2f", ".4f", ".12e"]))
        table.append(
            (number, rng.choice(["{}", "Of 3, ({}).", "${}!", "1. **{}** kg"]).format(written), "passed")
        )
    assert_outcomes(project, NUMBER, table)
