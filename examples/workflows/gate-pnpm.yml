# Judges the committed recordings. It needs no secret, so it works on forks.
# This is gate.yml for pnpm. In the other workflows, put these install steps in place of setup-node and `npm ci`.
name: Gate

# There is no path or label filter: GitHub counts a skipped job as passed, and waits forever for a skipped workflow.
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write # for the comment alone
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false # it would need pnpm before pnpm is there
      - run: npm install --global pnpm@10
      - run: pnpm install --frozen-lockfile
      - uses: ./node_modules/vitest-replayer
        with:
          publish: true
          accept-unverified: ${{ contains(github.event.pull_request.labels.*.name, 'accept-unverified') }}
          accept-rubric-changes: ${{ contains(github.event.pull_request.labels.*.name, 'accept-rubric-changes') }}
