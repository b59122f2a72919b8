name: review
about: Write, review, land.
roles: [author, reviewer]
steps:
  - id: write
    role: author
    work: Make the change and hand it to the reviewer.
    sets: in_progress
    then: { complete: review }
  - id: review
    role: reviewer
    work: Review the change.
    then: { approved: land, changes-requested: write, rejected: deferred }
  - id: land
    role: author
    work: Land the change.
    then: { complete: completed }
