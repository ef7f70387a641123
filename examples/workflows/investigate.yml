# Investigates an issue when a maintainer labels it bot:repro.
name: Investigate

on:
  issues:
    types: [labeled]

permissions: {}

jobs:
  investigate:
    if: github.event.label.name == 'bot:repro'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency: investigate-${{ github.event.issue.number }}
    permissions:
      contents: write # the bot/fix-N branch
      issues: write # the comment
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - name: Install the sandbox
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      - run: npx --no -- replayer investigate "$ISSUE" --publish
        env:
          ISSUE: ${{ github.event.issue.number }}
          GITHUB_ISSUE_REPO: ${{ github.repository }}
          GITHUB_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: investigation
          path: .replayer/investigations/
          include-hidden-files: true
          if-no-files-found: ignore
