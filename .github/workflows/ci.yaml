name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  # A pull request keeps only its newest run. Every push to main has its own.
  group: ${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  check:
    name: Node ${{ matrix.node }} on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    # The tests take their tools from Debian's packages, and make network namespaces.
    container:
      image: node:${{ matrix.node }}-bookworm
      options: --privileged --init
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        node: [20, 22, 24, 26]
    steps:
      - uses: actions/checkout@v6
        with:
          # buf breaking compares with the previous commit, and the upgrade test builds the last release.
          fetch-depth: 0
          persist-credentials: false
      - run: git config --global --add safe.directory '*'
      - run: .ci/run
