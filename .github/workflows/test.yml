name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, target: test}
          - {os: ubuntu-latest, target: test-release}
          - {os: ubuntu-latest, target: lowest}
          - {os: macos-latest, target: test}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 0 # A test runs each released commit.
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends texlive-latex-recommended texlive-xetex fonts-noto-core fonts-noto-cjk
      - if: runner.os == 'macOS'
        run: brew install libomp # LightGBM needs it.
      - run: make ${{ matrix.target }}

  # The Makefile and the tests that kill jobs need POSIX, so this job does what a new user does.
  install-and-run:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python -m pip install --constraint constraints.txt .
      - run: heatwave-econ init study
      - run: heatwave-econ run
        working-directory: study
