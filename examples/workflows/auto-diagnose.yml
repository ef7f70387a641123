# Diagnoses the failed run that an issue names, and answers on the issue.
name: Auto-diagnose

on:
  # Only people with triage access can add a label. Keep it out of your issue templates, which add labels for anyone.
  issues:
    types: [labeled]
  # A label that is set with GITHUB_TOKEN starts no workflow. From a workflow, run:
  #   gh workflow run auto-diagnose.yml -f issue=NUMBER
  workflow_dispatch:
    inputs:
      issue:
        description: The issue's number
        required: true

permissions: {}

jobs:
  diagnose:
    if: ${{ github.event_name == 'workflow_dispatch' || github.event.label.name == 'auto-diagnose' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    # Two runs at once could both post.
    concurrency:
      group: auto-diagnose-${{ github.event.issue.number || inputs.issue }}
    permissions:
      actions: read # runs and logs
      contents: read
      issues: write # to post the report
      pull-requests: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npx --no -- replayer diagnose --publish -- "$ISSUE"
        env:
          ISSUE: ${{ github.event.issue.number || inputs.issue }}
          # This token reads only this repository. For autopilot.repos, use one that can read those too.
          GITHUB_TOKEN: ${{ github.token }}
          GITHUB_ISSUE_REPO: ${{ github.repository }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
