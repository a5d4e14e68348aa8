name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      # Ubuntu has its browsers only as Snaps.
      image: node:20-bookworm
      # Bubblewrap makes namespaces, and something must reap the processes that tests orphan.
      options: --privileged --init --shm-size 1g
    steps:
      - uses: actions/checkout@v5
        with:
          # Some suites build release 0.1.0 from its commit.
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --system --add safe.directory '*'
      - run: .ci/run

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - if: runner.os == 'macOS'
        run: .ci/install-agents
        env:
          npm_config_loglevel: error
      - run: npm test
