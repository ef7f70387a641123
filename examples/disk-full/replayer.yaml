# A scripted stand-in for an agent. To run a real one on the same incident, write: target: { type: claude-code }
target: { type: command, command: [node, agent.mjs] }
tools:
  commands: [kubectl]
followUps: 0
