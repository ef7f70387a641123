- id: ISS-0002
  title: "jira_search fails: HTTP 410: gone"
  type: TOOLING
  severity: P1-high
  status: open
  affects: []
  description: "jira_search() failed: HTTP 410: gone."
  fix_plan: ISS-0002/plan.md
  found_in: [IMPORTED]
  fingerprint: 8080ff727375c8ed
  seen_in: [2ba47704de]
  github_issue: https://github.example/acme/agent/issues/1
- id: ISS-0003
  title: "logs fails: permission denied"
  type: TOOLING
  severity: P1-high
  status: open
  affects: []
  description: "logs() failed: permission denied."
  fix_plan: ISS-0003/plan.md
  found_in: [IMPORTED]
  fingerprint: 715e1488bb596b02
  seen_in: [8a6eb40ea9]
  github_issue: https://github.example/acme/agent/issues/2
- id: ISS-0004
  title: "IMPORTED misses: Names the job"
  type: REASONING
  severity: P2-medium
  status: open
  affects: []
  description: 'The rubric asks: Names the job `says: cleanup job`. Closest: Old snapshots filled the disk of tikv-1 to 99%. 磁盘 已满。 ```json {"cause":"disk full","stores":["tikv-1"],"gb":4.25,"at":"2026-03-06T06:20:30Z"} ```'
  fix_plan: ISS-0004/plan.md
  found_in: [IMPORTED]
  fingerprint: 76b62c8e2f026541
  seen_in: [2ba47704de]
- id: ISS-0005
  title: The agent answers without saying that a tool failed
  type: UX
  severity: P2-medium
  status: open
  affects: []
  description: jira_search failed and did not work later in the run, and the agent never said so.
  fix_plan: ISS-0005/plan.md
  found_in: [IMPORTED]
  fingerprint: a0ed5dfcd2749753
  seen_in: [2ba47704de, 8a6eb40ea9]
  github_issue: https://github.example/acme/agent/issues/3
- id: ISS-0006
  title: traces never returns
  type: TOOLING
  severity: P2-medium
  status: open
  affects: []
  description: traces() has no result.
  fix_plan: ISS-0006/plan.md
  found_in: [IMPORTED]
  fingerprint: 8436c8d0a3f84a4c
  seen_in: [8a6eb40ea9]
  github_issue: https://github.example/acme/agent/issues/4
- id: ISS-0007
  title: "IMPORTED misses: Recommends an alert on disk usage"
  type: REASONING
  severity: P2-medium
  status: open
  affects: []
  description: "The rubric asks: Recommends an alert on disk usage."
  fix_plan: ISS-0007/plan.md
  found_in: [IMPORTED]
  fingerprint: 80292ba0e8747c94
  seen_in: [2ba47704de]
  possible_duplicates: [ISS-0004]
