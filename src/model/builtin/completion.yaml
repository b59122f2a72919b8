name: completion
about: Answer a handoff, with `git handoff complete`.
on_accept: answers
fields:
  - label: What was done
    required: true
    hint: the work that you did
  - label: Result
    required: true
    values: [success, partial, blocked]
  - label: Artifacts
    also: [Artefacts]
    required: true
    hint: changed files and test results
  - label: Follow-up needed
    also: [Followup needed, Follow-up, Followup]
    required: true
    purpose: future
    values: ["yes", "no"]
