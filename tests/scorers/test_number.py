import random

import pytest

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


def test_a_number_inside_a_formula_is_not_the_answer(project):
    answers = r"""
        \sqrt{4} ; \sqrt 4 ; √4 ; sqrt(4) ; the square root of 4 ; \sqrt{x+4} ; \sqrt[4]{x} ; \log_2 4 ; ln 4
        4\pi ; 4 \pi ; 4π ; 4\sqrt{x} ; 4x ; 4x^2 ; 4i ; $4a$ ; \boxed{4b} ; 4k ; $4M ; 4 squared
        3 / 4 ; 3 + 4 ; 3+4 ; 3 - 4 ; 9-4 ; 3 − 4 ; 3 × 4 ; 3 x 4 ; 3x4 ; 3*4 ; 3 * 4 ; 3 ** 4 ; 3 ÷ 4 ; 3(4)
        3 \times 4 ; 3 \cdot (4) ; $3 + $4 ; x/4 ; \pi/4 ; π/4 ; 2x-4 ; x - 4 ; 4 + x ; 4/x ; 4 - \pi ; f(4)
        x = - 4 ; It is - 4 ; − 4 ; minus 4 ; ±4 ; \pm 4 ; x > 4 ; x ≤ 4 ; x \geq 4 ; x <= 4 ; 4 < x
        \frac{x}{4} ; \frac{4}{x} ; \dfrac{\pi}{4} ; 0.\overline{4} ; 4^{10} ; 4² ; (4)^n ; 2^(4) ; 4_000
        3 ⊕ 4 ; x ∈ {4} ; x ≪ 4 ; 3 ∗ 4 ; ∜4 ; 4 ∘ f ; 4 ∪ B ; 4θ ; abs(4) ; floor(4) ; 4 ⩽ y ; ∑ 4
        ⌊4⌋ ; ½ + 4 ; \frac12+4 ; 9 // 4 ; 9 % 4 ; 4 dozen ; 4 and a half
        3 plus 4 ; 12 divided by 4 ; two to the power of 4 ; |x| - 4
        (3, 4) ; [1, 2, 4] ; (-\infty, 4] ; [4,+\infty) ; \{3,\, 4\} ; It is 7. Sources: [4]
    """
    answers = [answer for line in answers.strip().splitlines() for answer in line.strip().split(" ; ")]
    reasons = assert_outcomes(project, NUMBER, [(4, answer, "not produced") for answer in answers])
    assert reasons[0] == r'the last number, 4, does not stand alone in "\\sqrt{4"'


def test_a_number_in_prose_markup_or_a_result_stands_alone(project):
    answers = r"""
        2 + 2 = 4 ; 8/2=4 ; x = 4 ; \sqrt{16} = 4 ; \frac{8}{2} \approx 4 ; $\boxed{4}$ ; \[4\] ; \(4\) ; [4]
        \boxed{\text{4}} ; \boxed{\textbf{(B) }4} ; 4^\circ ; 4^{\circ}C ; 4\% ; 4\,\text{kg} ; 4 \mathrm{m}
        **Answer:** 4 ; **Step 3** 4 ; Plan b **4** ; *4* ; > 4 ; * 4 ; 3 -> 4 ; x => 4 ; <b>4</b> ; #### 4
        <answer>4</answer> ; Final answer - 4 ; Order A1001 - $4 ; $4/month ; 4 km/h ; $4 + tax ; 4 - a lot
        4-day ; 4th ; 4kg ; 4 m² ; +4 ; Of 3, 4 ; 3 apples (4) ; Out of 9: [[4]] ; {"a": 3, "b": 4} ; It's 4!
        It is 4 [1]. ; 4 days.[1][2] ; 4 [^1] ; 4 [1, 2] ; 4【6:0†faq】 ; 4, see https://example.com/faq/12
    """
    answers = [answer for line in answers.strip().splitlines() for answer in line.strip().split(" ; ")]
    assert_outcomes(project, NUMBER, [(4, answer, "passed") for answer in answers])


def test_a_range_or_a_choice_is_no_answer(project):
    answers = r"""
        5-7 ; 5–7 days ; 5%-7% ; $5-$7 ; 5kg-7kg ; 5 to 7 ; between 5 and 7 ; 3 or 7 ; 4 out of 7 ; 4 of 7
        5 days to 7 days ; 1 business day or 7 business days ; **5** or **7** ; 5, 6, or 7 ; 5 (or 7) ; 5~7
        5, maybe 7 ; 5 days, or perhaps 7. ; $5$ or $7$ ; \boxed{5} \text{ or } \boxed{7} ; 5到7天 ; 5 OR 7
        a 5-to-7-day wait ; between $5 and $7 ; 5 million to 7 million ; -9 to -7 ; 5—7
        5 or 7 by 2024-05-20 ; x = 5 or x = 7 ; six or 7 ; 7 to eight
    """
    answers = [answer for line in answers.strip().splitlines() for answer in line.strip().split(" ; ")]
    reasons = assert_outcomes(project, NUMBER, [(7, answer, "not produced") for answer in answers])
    assert reasons[0] == '"5-7" is ambiguous: it is a range or a choice, not one number'


def test_two_numbers_that_count_different_things_are_no_range(project):
    answers = ["3 pears and 7 plums", "420 minutes, or 7 hours", "The fee for 2 bags comes to $7"]
    answers += ["Total for 2 passengers - $7", "Move HAT123 to 7", "5 or 6? It is 7.", "Take 3.\n- 7"]
    assert_outcomes(project, NUMBER, [(7, answer, "passed") for answer in answers])


@pytest.mark.parametrize(
    ("pattern", "answer", "outcome"),
    [
        (r"(\S+) days", "5 to 7 days", "not produced"),
        (r"(\d+) days", "5-7 days", "not produced"),
        (r"Answer: (\d+)", "Answer: 7 or 8", "not produced"),
        (r"to (\d+)", "from 5 to 7", "passed"),
        (r"(\d+) out of 10", "7 out of 10", "passed"),
    ],
)
def test_a_pattern_picks_from_a_range_only_if_it_spells_it_out(project, pattern, answer, outcome):
    assert_outcomes(project, NUMBER | {"pattern": pattern}, [(7, answer, outcome)])


def test_powers_of_ten_and_words_of_scale_are_part_of_the_number(project):
    spellings = [r"3.2 \times 10^{5}", "3.2 × 10⁵", "3.2x10^5", "3.2*10**5", r"3.2\cdot10^5", "320，000"]
    spellings += ["320 thousand", "$0.32 Million", r"0.32 \text{ million}", "32万"]
    table = [(320_000, text, "passed") for text in spellings]
    table += [(part, text, "failed") for text in spellings for part in (3.2, 10, 5, 320, 0.32)]
    table += [(0.002, "2 × 10⁻³", "passed"), (r"$2 \times 10^{-3}$", "0.002", "passed")]
    assert_outcomes(project, NUMBER, table)


def test_an_answer_that_ends_in_too_many_ids_is_refused(project):
    [reason] = assert_outcomes(project, NUMBER, [(1, "1 " + "A1 " * 20_000, "error")])
    assert "`pattern`" in reason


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
    table += [
        (formula, "5", "error") for formula in (r"$\sqrt{5}$", r"$[5,+\infty)$", r"5\pi", "x > 5", "5x")
    ]
    assert_outcomes(project, NUMBER, table)


@pytest.mark.parametrize("cut", ["after('####')", r"extract('#### ([0-9,]+)\b')"])
def test_expected_is_cut_from_a_column(project, cut):
    worked = "She has 16 - 7 = <<16-7=9>>9 eggs.\n#### 1,250"
    table = [(worked, "So 1250.", "passed"), (worked, "So 9.", "failed"), ("1250", "1250", "error")]
    assert_outcomes(project, NUMBER | {"expected": f"{{{{ row.expected | {cut} }}}}"}, table)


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
        (15, "Wait 12 days. No, 15 days.", "passed"),
        (12, "Wait 12 days. No, 15 days.", "failed"),
    ]
    assert_outcomes(project, NUMBER | {"pattern": r"(\S+) days"}, table)


def test_a_pattern_cannot_cut_a_number(project):
    table = [(500, cut, "not produced") for cut in ("1,500 days", "-500 days", "Wait 500.5", "Wait 500/3")]
    table += [(500, whole, "passed") for whole in ("Wait 500.", "Wait 500, not 2")]
    assert_outcomes(project, NUMBER | {"pattern": r"(\d+) days|Wait (\d+)"}, table)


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


def test_an_open_range_is_no_answer(project):
    table = [
        (4, "4 or more", "not produced"),
        (4, "It takes 4, or fewer", "not produced"),
        (4, "4 orders", "passed"),
    ]
    assert_outcomes(project, {"type": "number", "expected": "{{ row.expected }}"}, table)
