name: request
about: Ask another agent for something while the task stays yours.
on_accept: stays
fields:
  - label: What was done
    required: true
    hint: the work so far
  - label: What's needed
    also: [What is needed, Needed]
    required: true
    purpose: summary
    hint: exactly what you ask of the receiver
  - label: Context
    required: true
    hint: what the receiver has to know
  - label: Artifacts
    also: [Artefacts]
    required: true
    hint: changed files, test results, logs
  - label: Urgency
    values: [blocking, non-blocking]
