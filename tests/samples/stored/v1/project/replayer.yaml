judge: { type: command, command: [node, judge.mjs] }
followUps: 1
