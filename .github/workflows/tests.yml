name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
      - name: Tests and checks
        if: runner.os == 'Linux'
        run: .ci/run
      # These runners have no OpenGL to draw the window with.
      - name: Tests that need no window
        if: runner.os != 'Linux'
        run: python scripts/test.py -q -m "not window"
