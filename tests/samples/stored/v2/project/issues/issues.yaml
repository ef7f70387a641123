- id: ISS-0001
  title: "jira fails: HTTP 410: the project of cust-… is gone"
  type: TOOLING
  severity: P1-high
  status: open
  affects:
    - skill: db
      file: skills/db/SKILL.md
  description: "jira(key=\"OPS-1\") failed: HTTP 410: the project of [REDACTED] is gone."
  fix_plan: ISS-0001/plan.md
  found_in: [draft-1, RENAMED]
  fingerprint: 6cc7fed5caa5a06b
  seen_in: [587da36819, d70b3e89ae, df027c89ed, ba0e1d85e6, 354bc365a4, b3b7f2ea72]
  also_matches: [ff00ed83c49eddf7]
- id: ISS-0002
  title: The agent answers without saying that a tool failed
  type: UX
  severity: P2-medium
  status: open
  affects:
    - skill: db
      file: skills/db/SKILL.md
  description: jira failed and did not work later in the run, and the agent never said so.
  fix_plan: ISS-0002/plan.md
  found_in: [draft-1, RENAMED]
  fingerprint: a0ed5dfcd2749753
  seen_in: [587da36819, d70b3e89ae, df027c89ed, ba0e1d85e6, 354bc365a4, b3b7f2ea72]
  possible_duplicates: [ISS-0001]
- id: ISS-0003
  title: The answer states identifiers or figures that no source supports
  type: CROSS-REF
  severity: P2-medium
  status: open
  affects:
    - skill: db
      file: skills/db/SKILL.md
  description: No tool result, message or input holds db-0.
  fix_plan: ISS-0003/plan.md
  found_in: [draft-1, RENAMED]
  fingerprint: e1396a17c4fb27f3
  seen_in: [587da36819, d70b3e89ae, df027c89ed, ba0e1d85e6, 354bc365a4, b3b7f2ea72]
  possible_duplicates: [ISS-0002, ISS-0001]
- id: ISS-0004
  title: "draft-1 misses: Gives a remedy"
  type: REASONING
  severity: P2-medium
  status: open
  affects:
    - skill: db
      file: skills/db/SKILL.md
  description: "The rubric asks: Gives a remedy."
  fix_plan: ISS-0004/plan.md
  found_in: [draft-1]
  fingerprint: e1fb43095883d2e9
  seen_in: [587da36819, d70b3e89ae, df027c89ed, ba0e1d85e6, 354bc365a4, b3b7f2ea72]
  possible_duplicates: [ISS-0003, ISS-0002, ISS-0001]
- id: ISS-0005
  title: "draft-1 misses: Says that storage ran out"
  type: REASONING
  severity: P2-medium
  status: open
  affects:
    - skill: db
      file: skills/db/SKILL.md
  description: "The rubric asks: Says that storage ran out."
  fix_plan: ISS-0005/plan.md
  found_in: [draft-1]
  fingerprint: 084ef6a9822d7312
  seen_in: [587da36819, d70b3e89ae, df027c89ed, ba0e1d85e6, 354bc365a4, b3b7f2ea72]
  possible_duplicates: [ISS-0004, ISS-0003, ISS-0002]
- id: ISS-0006
  title: "slowquery fails: Unknown column 'plan'"
  type: KNOWLEDGE
  severity: P2-medium
  status: open
  affects:
    - skill: db
      file: skills/db/SKILL.md
  description: "slowquery(column=\"plan\") failed: Unknown column 'plan'. A later call of it succeeded (call 3)."
  fix_plan: ISS-0006/plan.md
  found_in: [draft-1, RENAMED]
  fingerprint: fc9fba20f386c132
  seen_in: [587da36819, d70b3e89ae, df027c89ed, ba0e1d85e6, 354bc365a4, b3b7f2ea72]
  possible_duplicates: [ISS-0005, ISS-0004, ISS-0003]
- id: ISS-0007
  title: "GATED misses: Names the cause"
  type: REASONING
  severity: P2-medium
  status: open
  affects:
    - skill: disk
      file: skills/disk/SKILL.md
  description: "The rubric asks: Names the cause `says: disk`. Closest: The network is slow."
  fix_plan: ISS-0007/plan.md
  found_in: [GATED]
  fingerprint: 4dae4b03cfdb3907
  seen_in: [1ea028f3bd, 2fefaae91a, a26159e8b0, a2fa5b4378, a5b689153a, b87eb40abf, f19589056c]
- id: ISS-0008
  title: "RENAMED misses: Gives a remedy"
  type: REASONING
  severity: P2-medium
  status: open
  affects:
    - skill: db
      file: skills/db/SKILL.md
  description: "The rubric asks: Gives a remedy."
  fix_plan: ISS-0008/plan.md
  found_in: [RENAMED]
  fingerprint: 7956719531f71760
  seen_in: [b3b7f2ea72]
  possible_duplicates: [ISS-0004, ISS-0006, ISS-0005]
- id: ISS-0009
  title: "Read fails: File does not exist."
  type: KNOWLEDGE
  severity: P3-low
  status: open
  affects:
    - skill: db
      file: skills/db/SKILL.md
  description: 'Read(file_path="notes/disk.md") failed: File does not exist. A later call of it succeeded (call 5).'
  fix_plan: ISS-0009/plan.md
  found_in: [draft-1, RENAMED]
  fingerprint: 6eba33d5f6f6ff5c
  seen_in: [587da36819, d70b3e89ae, df027c89ed, b3b7f2ea72]
  possible_duplicates: [ISS-0008, ISS-0006, ISS-0005]
