# Investigates an issue when a maintainer labels it bot:repro.
#
# The sandbox holds only committed files, and sees nothing that a step here installs. So replayer.yaml must say how to
# install the project's dependencies inside it:
#
#   investigate:
#     setup: [npm, ci, --no-audit]
#     test: [npm, test]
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
      actions: read # runs and logs
      contents: write # the bot/fix-N branch
      issues: write # the comment
      pull-requests: read
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # for log and blame
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - name: Install the sandbox
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install replayer (investigate.setup installs for the sandbox)
        run: npm ci
      - run: npx --no -- replayer investigate "$ISSUE" --publish
        env:
          ISSUE: ${{ github.event.issue.number }}
          GITHUB_ISSUE_REPO: ${{ github.repository }}
          GITHUB_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: investigation
          path: .replayer/investigations/
          include-hidden-files: true
          if-no-files-found: ignore
