evalspec: 1
name: help-centre-rag
params:
  url: http://127.0.0.1:8750
  passages: 2
  judge_model: gpt-4.1-mini

dataset:
  type: file
  path: questions.jsonl

target:
  type: http
  url: "{{ params.url }}/ask"
  body: {question: "{{ row.question }}", passages: "{{ params.passages }}"}
  answer: response.answer

scorers:
  recall:
    type: retrieval
    description: The share of the relevant articles that were retrieved.
    when: len(row.relevant) > 0
    retrieved: "{{ output.data.passages }}"
    relevant: "{{ row.relevant }}"
  faithful:
    type: judge
    model: "{{ params.judge_model }}"
    context: "{{ output.data.passages }}"
    rubric: >-
      The context holds the passages that the agent retrieved. The verdict is true when they support every
      factual claim in the answer, whatever you know yourself. Saying that it does not know is supported.

thresholds:
  recall: 0.90
  faithful: 0.90
