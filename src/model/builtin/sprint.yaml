name: sprint
about: Pass a task to the next role of its workflow, with `git handoff flow advance`.
on_accept: moves
fields:
  - label: Task
    also: [Task ID]
    required: true
    hint: the task's id or alias
  - label: Current Step
    also: [Step]
    required: true
    hint: the step that you have finished
  - label: Status
    required: true
    values: [approved, rejected, changes-requested, complete, blocked]
  - label: Next Action
    required: true
    purpose: future
    hint: what the receiver is to do
  - label: Context
    required: true
    hint: branch, pull request, decisions
  - label: Issues/Blockers
    also: [Issues, Blockers, Issues and Blockers]
    required: true
    hint: what went wrong and how you got round it, or None
  - label: Phase
  - label: File Boundaries
    purpose: future
  - label: Files Modified
  - label: Effort
    group: true
    hint: "lines such as `Agent ID: a1`, `Total Tokens: 45K` and `Duration: 3 min`"
  - label: Agent ID
  - label: Total Tokens
    also: [Tokens]
  - label: Duration
  - label: Task Estimate
