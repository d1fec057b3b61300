evalspec: 1
name: tau-bench-actions
description: GPT-4o's recorded airline trials, each checked against its task's own list of actions.

params:
  # The tools that change no booking.
  harmless:
    [get_user_details, get_reservation_details, search_direct_flight, search_onestop_flight,
     list_all_airports, calculate, think, transfer_to_human_agents]

dataset:
  type: file
  path: ../../../shared/data/tau-bench/gpt-4o-airline.json  # get it: specs/README.md
  id: task_id
  trial: trial

target: {type: recorded, messages: row.traj}

scorers:
  actions_found:
    description: The share of the task's actions that the agent made.
    type: tool_calls
    when: len(row.info.task.actions) > 0
    expected: "{{ row.info.task.actions }}"
    arguments_key: kwargs
    partial_credit: true
  right_changes:
    description: The agent made every change that the task asks for, and tried no other.
    type: tool_calls
    expected: "{{ row.info.task.actions | rejectattr('name', 'in', params.harmless) | list }}"
    arguments_key: kwargs
    allow_extra: "{{ params.harmless }}"

thresholds:
  actions_found: 0.45
  right_changes: 0.3
