name: brief
about: Pass a task on with all that its next owner needs.
on_accept: moves
fields:
  - label: Task Summary
    also: [Summary]
    like: [Goal, Goals, Objective, Objectives, Task, Problem, Purpose, Mission, Overview, TL;DR, Request, Ask,
      Description, What we're doing, What this is, What's needed, Working on, Next Steps, Next Step,
      Next Actions, Next Action, Next, Remaining, What's left, What is left, To do, TODO]
    required: true
    purpose: summary
    hint: what is to be done, why, and what it delivers
  - label: Current Context
    also: [Context]
    like: [Current State, Current Status, State, Status, Where things stand, Where it stands, Where we are,
      Where I left off, Where we left off, Progress, Background, Situation, What was done, What has been done,
      What's done, What I did, What we did, What changed, Work so far, Done so far, Completed, Done]
    required: true
    hint: where the work stands, the files that matter, and what was decided
  - label: Constraints
    like: [Constraint, Do not touch, Don't touch, Do not change, Do not, Don'ts, Guardrails, Boundaries,
      Invariants, Rules, Restrictions, Out of scope, Non-goals, Gotchas, Pitfalls, Caveats, Watchouts, Watch out,
      Warnings, Limitations, Risks, Known issues]
    required: true
    hint: what must not change, and what is out of bounds
  - label: Success Criteria
    also: [Acceptance Criteria]
    like: [Definition of Done, DoD, Done when, Done means, Acceptance, Criteria, Expected outcome, Expected result,
      Expected behaviour, Expected behavior, How to verify, How to test, Verification, Verify, Validation,
      Test plan, Testing, Deliverables]
    required: true
    purpose: criteria
    hint: one condition a line, each of which can be checked
