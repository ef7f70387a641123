target: { type: command, command: [node, agent.mjs], isolate: true }
judge: { type: command, command: [node, judge.mjs] }
followUps: 0
tools:
  commands: [dbstat]
  mcp:
    db: { command: [node, db.mjs] }
redact: ['cust-\d+']
