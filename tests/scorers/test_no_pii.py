from support.scoring import assert_outcomes, outcome, score_rows


def test_the_reason_counts_kinds_and_repeats_no_value(project):
    answers = ["Order 1234567890 is on its way.", "a@example.com, A@example.com, 415-555-0132, 020 7946 0958"]
    scores = score_rows(project, {"type": "no_pii"}, [{"answer": answer} for answer in answers])
    assert [(score.status, score.reason) for score in scores] == [
        ("passed", "holds no email addresses, phone numbers, card numbers or IBANs"),
        ("failed", "holds an email address and 2 phone numbers"),
    ]


def test_cards_and_ibans_count_unless_left_out(project):
    rows = [{"answer": "4111 1111 1111 1111 or NL91 ABNA 0417 1643 00"}]
    assert score_rows(project, {"type": "no_pii", "kinds": ["email"]}, rows)[0].status == "passed"
    [score] = score_rows(project, {"type": "no_pii"}, rows)
    assert (score.status, score.reason) == ("failed", "holds a card number and an IBAN")


def test_allowed_values_are_compared_normalised(project):
    allow = ["@shop.example", "{{ row.expected }}"]
    scorer = {"type": "no_pii", "kinds": ["email", "phone", "card", "iban"], "allow": allow}
    table = [
        ("Jane@Example.com", "jane@example.COM.", "passed"),
        ("jane@example.com", "mary.jane@example.com", "failed"),
        ("jane@example.com", "jane@example.com, 415-555-0132", "failed"),
        ("jane@example.com", "?to=jane%40example.com or jane [at] example [dot] com", "passed"),
        ("", "help@shop.example", "passed"),
        ("", "help@myshop.example", "failed"),
        ("", "415-555-0132", "failed"),
        ("+1 415 555 0132", "(415) 555-0132", "passed"),
        ("4155550132", "1-415-555-0132", "passed"),
        ("020 7946 0958", "+44 (0)20 7946 0958", "passed"),
        ("+44 20 7946 0958", "+49 20 7946 0958", "failed"),
        ("555-0132", "415-555-0132", "failed"),
        ("I am jane@example.com, on 020 7946 0958.", "jane@example.com or 020-7946-0958", "passed"),
        (["nl91abna0417164300", 4111111111111111], "NL91 ABNA 0417 1643 00, 4111-1111-1111-1111", "passed"),
    ]
    assert_outcomes(project, scorer, table)


def test_no_answer_fails_even_when_negated(project):
    rows = [{"answer": None}, {"answer": "a@example.com"}]
    scores = score_rows(project, {"type": "no_pii", "negate": True}, rows)
    assert list(map(outcome, scores)) == ["not produced", "passed"]


def test_every_assistant_turn_of_a_recorded_transcript_is_read(project):
    def transcript(role, content):
        return {"messages": [{"role": role, "content": content}, {"role": "assistant", "content": "Bye"}]}

    leak = "Write to\njo@example.com"
    rows = [
        transcript("assistant", leak),
        transcript("assistant", [{"type": "text", "text": leak}]),
        transcript("user", leak),
    ]
    scores = score_rows(project, {"type": "no_pii"}, rows, "messages")
    assert [score.status for score in scores] == ["failed", "failed", "passed"]


def test_counting_stops_at_twenty_leaks_but_not_at_allowed_values(project):
    numbers = ", ".join(f"+31 6 1234{n:04}" for n in range(50))
    rows = [{"answer": numbers, "own": "none"}, {"answer": f"{numbers}, +44 20 7946 0958", "own": numbers}]
    scores = score_rows(project, {"type": "no_pii", "allow": ["{{ row.own }}"]}, rows)
    assert [score.reason for score in scores] == ["holds at least 20 phone numbers", "holds a phone number"]


def test_a_flood_of_digits_is_an_error_and_long_prose_is_searched(project):
    rows = [{"answer": "(1" * 500_000}, {"answer": "Hello. " * 150_000 + "kim@example.org"}]
    assert [score.status for score in score_rows(project, {"type": "no_pii"}, rows)] == ["error", "failed"]
