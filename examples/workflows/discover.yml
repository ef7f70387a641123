# Triages users' complaints each day, and keeps what it wrote in one pull request.
name: Discover

on:
  workflow_dispatch:
  schedule:
    - cron: '43 5 * * *'

permissions: {}

# Two runs at once could file an issue twice.
concurrency:
  group: replayer-discover

jobs:
  discover:
    if: ${{ !github.event.repository.fork }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # to push the branch
      issues: write # to file issues and answer complaints
      pull-requests: write # to open the pull request
    env:
      BRANCH: replayer/discover
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      # Starting from the unmerged branch keeps an issue ID from being given out twice.
      - name: Continue from the last run
        id: branch
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git switch -C "$BRANCH"
          if git rev-parse --quiet --verify "origin/$BRANCH"; then git merge --no-edit "origin/$BRANCH"; fi
      - run: npx --no -- replayer discover --publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
          GITHUB_ISSUE_REPO: ${{ github.repository }}
          INVESTIBOOK_TOKEN: ${{ secrets.INVESTIBOOK_TOKEN }}
      # Also after a failure: some issues may have been filed by then.
      - name: Keep the registry, cases and incidents
        if: ${{ !cancelled() && steps.branch.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir -p cases fixtures issues
          git add --all cases fixtures issues
          if git diff --cached --quiet; then exit 0; fi
          git commit --message 'Triage new complaints'
          gh auth setup-git
          git push origin "$BRANCH"
          if [ "$(gh pr list --head "$BRANCH" --json isCrossRepository --jq 'any(.isCrossRepository | not)')" != true ]; then
            gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title 'Triage new complaints' \
              --body 'Written by replayer discover. Each new rubric is a draft until a person has checked it.'
          fi
