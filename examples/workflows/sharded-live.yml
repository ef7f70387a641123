# Records every case on several machines, then writes postmortems and issues once.
name: Sharded live run

on:
  workflow_dispatch:
  schedule:
    - cron: '17 3 * * 1'

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4] # no more shards than cases
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      # The blob's default folder is hidden, so an upload would skip it, and differs between vitest 4 and 5.
      - name: Record this shard's cases
        env: # and whatever your target and judge need
          REPLAYER_MODE: record
          INVESTIBOOK_TOKEN: ${{ secrets.INVESTIBOOK_TOKEN }}
        run: >-
          npx --no -- vitest run cases/ --shard="$SHARD/$SHARDS" --reporter=default --reporter=blob
          --outputFile.blob="$RUNNER_TEMP/shards/blobs/$SHARD.json"
      # A patch holds only what this shard wrote or deleted. A copy of fixtures/ would undo the other shards' work.
      - name: Collect the new recordings
        if: ${{ !cancelled() }}
        run: |
          mkdir -p fixtures "$RUNNER_TEMP/shards"
          git add --all fixtures
          git diff --cached --binary > "$RUNNER_TEMP/shards/$SHARD.patch"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shards
          overwrite: true
          retention-days: 7

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - name: Merge the recordings and the reports
        run: |
          for patch in "$RUNNER_TEMP"/shards/*.patch; do git apply --allow-empty "$patch"; done
          npx --no -- vitest --run --merge-reports="$RUNNER_TEMP/shards/blobs"
      - name: Collect the recordings, postmortems and issues
        if: ${{ !cancelled() }}
        run: |
          mkdir -p fixtures issues
          git add --all cases fixtures issues
          git diff --cached --binary > "$RUNNER_TEMP/recordings.patch"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: recordings
          path: ${{ runner.temp }}/recordings.patch
          overwrite: true
      # vitest merges the reports that it finds, and does not miss one.
      - name: Fail unless every shard passed
        if: ${{ needs.shard.result != 'success' }}
        run: exit 1
