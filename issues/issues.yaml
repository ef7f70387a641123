# Found in the illustrative example cases. Edit freely: replayer only adds to this file.
- id: ISS-0001
  title: The memory skill never reads the memory quota
  type: KNOWLEDGE
  severity: P2-medium
  status: open
  affects:
    - skill: memory-pressure
      file: examples/skills/memory-pressure/SKILL.md
  description: The agent finds the statement that used the memory, but not why nothing stopped it.
  found_in: [O11Y-2331207]
- id: ISS-0002
  title: "slowquery fails: Unknown column 'plan' in 'field list'"
  type: KNOWLEDGE
  severity: P2-medium
  status: open
  affects:
    - skill: slow-query
      file: examples/skills/slow-query/SKILL.md
  description: "slowquery(digest=\"7be41c09a2d35f68\", column=\"plan\") failed: Unknown column 'plan' in 'field list'. A later call of it succeeded (call 7)."
  fix_plan: ISS-0002/plan.md
  found_in: [O11Y-2328599]
  fingerprint: 50dadb1abb4a74ac
  seen_in: [58db8ba47d]
