# These cases are illustrative: their transcripts were written for this repository, not captured from a real agent.
- id: O11Y-2328599
  title: Order lookups slow down after the nightly import
  tags: [tidb, slow-query]
- id: TCOC-1042
  title: 单个 TiKV 节点写入延迟升高
  tags: [tikv, hotspot]
- id: O11Y-2331207
  title: A TiDB node restarts during the month-end report
  tags: [tidb, memory]
- id: TCOC-1187
  title: Checkout updates time out
  tags: [tidb, locks]
- id: O11Y-2340015
  title: A TiKV disk fills overnight
  tags: [tikv, disk]
  trials: 3
- id: autopilot-missing-permission
  title: The image push fails on main
  tags: [autopilot]
  target: { type: autopilot }
  skills: [skills/debug-workflow, skills/argocd-apps, skills/create-skill]
- id: autopilot-octal-version
  title: The release tag step fails
  tags: [autopilot]
  target: { type: autopilot }
  skills: [skills/debug-workflow, skills/argocd-apps, skills/create-skill]
- id: INV-1-bug
  target: { type: investigate }
  skills: [skills/classify, skills/repro-api, skills/diagnose, skills/verify, skills/fix]
- id: INV-2-intended
  target: { type: investigate }
  skills: [skills/classify, skills/repro-api, skills/diagnose, skills/verify, skills/fix]
- id: INV-3-question
  target: { type: investigate }
  skills: [skills/classify]
