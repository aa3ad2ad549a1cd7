# Copy this to .github/workflows/. It fails when the runner's GPU no longer behaves as the committed
# baseline says. Record the baseline on the runner, with:
#
#   cufault run --json ci/cufault-baseline.json
#
# A case that fails is a failure of the job even if it fails in the baseline too. To waive a known
# failure, list it with its reason in ci/cufault-accepted.json.

name: cufault

# Not on pull_request, which would let a fork run its code on your machine.
on:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *" # A driver changes without a commit.
  workflow_dispatch:

permissions:
  contents: read

env:
  CUFAULT_PREFIX: /opt/cufault # Where the tarball is unpacked on the runner.
  BASELINE: ci/cufault-baseline.json
  ACCEPTED: ci/cufault-accepted.json # Optional.

jobs:
  faults:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      # RUNNER_TEMP is emptied for each job, so no earlier record can be taken for this one.
      - name: Run the cases
        run: |
          mkdir "$RUNNER_TEMP/cufault"
          # Exit 1 is a failed case, which the next step judges: it may be an accepted one.
          "$CUFAULT_PREFIX/bin/cufault" run --json "$RUNNER_TEMP/cufault/run.json" || [ $? -eq 1 ]

      - name: Compare with the baseline
        if: ${{ !cancelled() }}
        run: |
          results=$RUNNER_TEMP/cufault
          status=0 accept=()
          if [ -f "$ACCEPTED" ]; then accept=(--accept "$ACCEPTED"); fi
          "$CUFAULT_PREFIX/bin/cufault" diff "$BASELINE" "$results/run.json" "${accept[@]}" \
            --markdown "$results/diff.md" --json "$results/diff.json" || status=$?
          if [ -f "$results/diff.md" ]; then cat "$results/diff.md" >>"$GITHUB_STEP_SUMMARY"; fi
          exit "$status"

      - name: Write the report
        if: ${{ !cancelled() }}
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          source "$RUNNER_TEMP/venv/bin/activate"
          pip install --quiet "$CUFAULT_PREFIX/share/cufault/reports"
          "$CUFAULT_PREFIX/bin/cufault" report "$RUNNER_TEMP"/cufault/*.json \
            -o "$RUNNER_TEMP/cufault/report.html"

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: cufault
          path: ${{ runner.temp }}/cufault
