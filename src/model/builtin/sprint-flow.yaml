name: sprint
about: Plan, review, implement, review, the user's approval, merge.
roles: [pm, engineer, sr-engineer]
steps:
  - id: "1"
    role: pm
    work: Check that the task has a body and criteria, and that its dependencies exist.
    chores: [check-task]
    then: { complete: "2" }
  - id: "2"
    role: pm
    work: Advance to make the task's worktree, if one was asked for.
    chores: [make-worktree]
    then: { complete: "3" }
  - id: "3"
    role: pm
    work: Advance to make the task's branch from the sprint's.
    chores: [make-branch]
    then: { complete: "4" }
  - id: "4"
    role: pm
    work: Advance to mark the task as in progress.
    sets: in_progress
    then: { complete: "5" }
  - id: "5"
    role: pm
    work: Hand the task to the engineer, for planning only.
    then: { complete: "6" }
  - id: "6"
    role: engineer
    work: Read the code and write the plan in your handoff. Commit nothing.
    chores: [no-commits]
    then: { complete: "7" }
  - id: "7"
    role: sr-engineer
    work: Review the plan.
    then: { approved: "8", rejected: "8", changes-requested: "6" }
  - id: "8"
    role: pm
    work: Log the decision on the plan.
    then: { complete: "9", approved: "9" }
    after:
      rejected: { complete: deferred, rejected: deferred }
  - id: "9"
    role: engineer
    work: Implement the plan on the task's branch, run the tests, commit and push.
    effort: [complete]
    then: { complete: "10" }
  - id: "10"
    role: sr-engineer
    work: Review the implementation against the plan.
    effort: [approved]
    then: { approved: "11", rejected: "11", changes-requested: "9" }
  - id: "11"
    role: pm
    work: Log the review; the task goes to testing.
    sets: testing
    then: { complete: "12", approved: "12" }
    after:
      rejected: { complete: deferred, rejected: deferred }
  - id: "12"
    role: sr-engineer
    work: Open the pull request against the sprint's branch and wait for CI. Do not merge.
    chores: [pull-request]
    then: { approved: 12a, changes-requested: "9" }
  - id: 12a
    role: user
    work: Try the branch, then approve or deny it.
    then: { approved: 12b, denied: "9" }
  - id: 12b
    role: sr-engineer
    work: Merge the approved commit into the sprint's branch.
    chores: [check-merged]
    effort: [complete, approved]
    then: { complete: "13", approved: "13" }
  - id: "13"
    role: sr-engineer
    work: Advance to remove the task's worktree.
    chores: [remove-worktree]
    then: { complete: "14" }
  - id: "14"
    role: pm
    work: Look over the task's effort and issues, then advance to complete it.
    then: { complete: completed }
