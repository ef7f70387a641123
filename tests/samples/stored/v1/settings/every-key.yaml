skills: [skills/disk]
target:
  type: investibook
  baseUrl: https://investibook.example
  profile: staging
  routes:
    create: POST /v2/spaces
    addSource: /v2/spaces/{id}/sources
    prepare: /v2/spaces/{id}/prepare
    sources: /v2/spaces/{id}/sources
    diagnose: PUT /v2/spaces/{id}/chat
    read: /v2/spaces/{id}/messages
    stop: /v2/spaces/{id}/stop
    clear: POST /v2/spaces/{id}/clear
trials: 3
followUps: 1
judge: { type: model, provider: anthropic, baseUrl: https://model.example/v1, model: judge, apiKeyEnv: JUDGE_KEY, timeout: 60, maxInputChars: 50000 }
agent: { provider: openai, baseUrl: https://model.example/v1, model: agent, apiKeyEnv: AGENT_KEY, maxSteps: 9, maxTokens: 90000, timeout: 90 }
autopilot:
  repos: [acme/deploy]
  checkouts: [.]
  scratch: notes
  argocd: { context: staging, namespace: delivery }
investigate:
  repository: app
  setup: [npm, ci]
  build: [npm, run, build]
  test: [npm, test]
  commandTimeout: 30
  expose: [/opt/tools]
  fixModel: fixer
  requireReproduction: true
  areas:
    shop: { description: The shop's pages, paths: [shop/], skill: repro-public, browser: true }
minPassRate: 0.5
assisted: fail
concurrency: 2
timeout: 120
github: { repo: acme/agent, tokenCommand: [gh, auth, token] }
evaluation: { off: [D1, D2, D3, D4, D5, D6, D7, D8, D9, D10, coverage, scores] }
coverage: { metrics: metrics }
redact: ['cust-\d+']
