evalspec: 1
name: mixed-checks
description: Each row of a spreadsheet names the check that suits it.

dataset: {type: file, path: cases.csv}
target: {type: recorded, answer: row.answer}

scorers:
  label:
    type: equals
    when: row.check == "label"
    expected: "{{ row.expected }}"
    ignore_case: true
  mentions:
    type: contains
    when: row.check == "mentions"
    expected: "{{ row.expected }}"
  amount:
    type: number
    when: row.check == "amount"
    expected: "{{ row.expected }}"
    tolerance: 0.005
  format:
    type: regex
    when: row.check == "format"
    pattern: "{{ row.expected | pattern }}"
  order_json:
    type: json
    when: row.check == "order_json"
    schema:
      type: object
      required: [item, quantity]
      properties: {item: {type: string}, quantity: {type: integer, minimum: 1}}
  # These two have no `when`, so they judge every row.
  no_pii: {type: no_pii}
  # Without it, a row with a misspelt `check` would pass on `no_pii` alone.
  known_check:
    type: expr
    assert: row.check in ["label", "mentions", "amount", "format", "order_json"]

thresholds:
  all_scorers: 1.0
