target: { type: module, path: agent.mjs }
judge: { type: local, model: models/entailment, threshold: 0.8 }
