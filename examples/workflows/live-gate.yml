# Runs the affected cases against the agent. Use it in place of gate.yml.
name: Live gate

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
    timeout-minutes: 120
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
          cache: npm
      - run: npm ci
      # The trials of this pull request's earlier runs count, so that running it again is no second throw.
      - uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/recordings.patch
          key: trials-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: trials-${{ github.event.pull_request.number }}-
      - name: Take up the earlier trials
        run: |
          [ ! -s "$RUNNER_TEMP/recordings.patch" ] || git apply "$RUNNER_TEMP/recordings.patch" ||
            echo "The committed recordings have changed since, and are used instead."
      - uses: ./node_modules/vitest-replayer
        env: # whatever your target and judge need
          INVESTIBOOK_TOKEN: ${{ secrets.INVESTIBOOK_TOKEN }}
        with:
          # Forks and Dependabot get no secrets, so their committed recordings are judged instead.
          live: ${{ github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
          budget: 150
          publish: true
          accept-unverified: ${{ contains(github.event.pull_request.labels.*.name, 'accept-unverified') }}
          accept-rubric-changes: ${{ contains(github.event.pull_request.labels.*.name, 'accept-rubric-changes') }}
      - name: Collect the new recordings
        id: recordings
        if: ${{ always() }}
        run: |
          mkdir -p fixtures
          git add --all fixtures
          git diff --cached --binary > "$RUNNER_TEMP/recordings.patch"
          if [ -s "$RUNNER_TEMP/recordings.patch" ]; then
            echo "written=true" >> "$GITHUB_OUTPUT"
            printf '\nBefore merging, commit the new recordings:\n\n    %s\n' \
              "gh run download $GITHUB_RUN_ID --name recordings && git apply --index recordings.patch && rm recordings.patch" \
              >> "$GITHUB_STEP_SUMMARY"
          fi
      - uses: actions/cache/save@v4
        if: ${{ always() && steps.recordings.outputs.written }}
        with:
          path: ${{ runner.temp }}/recordings.patch
          key: trials-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.recordings.outputs.written }}
        with:
          name: recordings
          path: ${{ runner.temp }}/recordings.patch
          overwrite: true
