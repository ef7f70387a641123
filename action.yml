name: Replayer gate
description: Compares a skill change with its base, and fails on a regression. Check out with full history and install first.

inputs:
  base:
    description: The ref to compare with. By default, the base of the pull request or merge group.
    default: ''
  live:
    description: Run the affected cases against the agent, and rewrite their recordings (true or false).
    default: 'false'
  budget:
    description: The most diagnoses that a live gate may run, controls included. Unused otherwise.
    default: ''
  max-cost:
    description: The most US dollars that a live gate may spend on the agent. Unused otherwise.
    default: ''
  publish:
    description: Keep the summary in one pull request comment (true or false). Needs pull-requests write access.
    default: 'false'
  accept-unverified:
    description: Let through a skill change that no live trial has put to the test (true or false).
    default: 'false'
  accept-rubric-changes:
    description: Let through a deleted case, or a result that is green only because a test changed (true or false).
    default: 'false'
  working-directory:
    description: The folder of the project.
    default: .
  token:
    description: The token for the comment. It is passed on only with publish.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Run the gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        GATE_LIVE: ${{ inputs.live }}
        GATE_BUDGET: ${{ inputs.budget }}
        GATE_MAX_COST: ${{ inputs.max-cost }}
        GATE_PUBLISH: ${{ inputs.publish }}
        GATE_ACCEPT_UNVERIFIED: ${{ inputs.accept-unverified }}
        GATE_ACCEPT_RUBRIC_CHANGES: ${{ inputs.accept-rubric-changes }}
        GITHUB_TOKEN: ${{ inputs.publish == 'true' && inputs.token || '' }}
      run: |
        refuse() { echo "::error::$1"; exit 2; }
        switch() {
          case "$2" in
            true) args+=("--$1") ;;
            false | '') ;;
            *) refuse "The input $1 must be true or false." ;;
          esac
        }

        # Without this, npx would look for an unrelated package called replayer.
        node -e "require.resolve('vitest-replayer/package.json')" 2>/dev/null ||
          refuse "vitest-replayer is not installed here. Run npm ci first, or set working-directory."
        base="${GATE_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}"
        [ -n "$base" ] || refuse "This event has no base branch. Set the input base, such as origin/main."

        args=("--base=$base")
        switch live "$GATE_LIVE"
        switch publish "$GATE_PUBLISH"
        switch accept-unverified "$GATE_ACCEPT_UNVERIFIED"
        switch accept-rubric-changes "$GATE_ACCEPT_RUBRIC_CHANGES"
        if [ "$GATE_LIVE" = true ] && [ -n "$GATE_BUDGET" ]; then args+=("--budget=$GATE_BUDGET"); fi
        if [ "$GATE_LIVE" = true ] && [ -n "$GATE_MAX_COST" ]; then args+=("--max-cost=$GATE_MAX_COST"); fi
        exec npx --no -- replayer gate "${args[@]}"
