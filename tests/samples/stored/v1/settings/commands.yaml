target: { type: command, command: [node, agent.mjs], format: atif }
judge: { type: command, command: [node, judge.mjs], timeout: 60, maxInputChars: 50000 }
