name: handover
about: Give work to the agent in another worktree, and move on.
on_accept: one-way
fields:
  - label: Intent
    required: true
    values: [implement, plan, investigate]
  - label: Goal
    required: true
    purpose: summary
    hint: what should be true afterwards
  - label: State
    also: [Current State]
    required: true
    hint: where the work stands
  - label: Scope
    required_if: { intent: [implement] }
    purpose: future
    hint: what was agreed
  - label: Out of scope
    required_if: { intent: [implement] }
    purpose: future
    hint: what was ruled out
  - label: Do not touch
    also: [Don't touch]
    required: true
    hint: files and behaviour to leave alone
  - label: Acceptance Criteria
    required_if: { intent: [implement] }
    purpose: criteria
    hint: conditions that can be checked
  - label: Open Questions
    required_if: { intent: [implement, plan] }
    none_if: { intent: [implement] }
    purpose: future
    hint: what the user has yet to decide, or None
  - label: Reply
    values: ["yes", "no"]
  - label: User Quote
    purpose: future
