name: brief
about: Pass a task on with all that its next owner needs.
on_accept: moves
fields:
  - label: Task Summary
    also: [Summary]
    required: true
    purpose: summary
    hint: what is to be done, why, and what it delivers
  - label: Current Context
    also: [Context]
    required: true
    hint: where the work stands, the files that matter, and what was decided
  - label: Constraints
    required: true
    hint: what must not change, and what is out of bounds
  - label: Success Criteria
    also: [Acceptance Criteria]
    required: true
    purpose: criteria
    hint: one condition a line, each of which can be checked
