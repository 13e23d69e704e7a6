# For a workspace's repository, as .github/workflows/qualify.yml. The runner must reach the target.
name: Qualification gate
on:
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  gate:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Gate
        env:
          PASSPHRASE: ${{ secrets.QUALIFY_PASSPHRASE }}
          CANDIDATE: ${{ github.event_name == 'pull_request' && 'yes' || '' }}
        run: |
          umask 077
          trap 'rm -f "$RUNNER_TEMP/passphrase"' EXIT
          printenv PASSPHRASE > "$RUNNER_TEMP/passphrase"
          unset PASSPHRASE
          qualify gate ${CANDIDATE:+--candidate} --out gate --as "CI runner" --passphrase-file "$RUNNER_TEMP/passphrase"
      - name: Summary
        if: always()
        run: cat gate/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: qualification-evidence
          path: gate
