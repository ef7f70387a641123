# Illustrative cases.
- id: IMPORTED
  title: A disk fills
  tags: [disk]
  workspace: ws-1
  skills: [skills/disk]
- id: LIVE
  trials: 2
  followUps: 1
  target: { type: command, command: [sh, agent.sh] }
