user_prompt: "Why does the ledger pod restart?"
expected_output:
  - The data volume is full
  - Names the pod ledger-0
tags:
  - kubernetes
before_test: |
  kubectl apply -f manifest.yaml
evaluation:
  correctness: 1
