# Runs in full the suites that hold our verdicts to a real control plane. For a change, CI runs a share of them.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  suite:
    strategy:
      fail-fast: false
      matrix:
        target: [e2e-fit, e2e-upgrade, e2e-drain]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: golang:1.26-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: control-plane
      - run: make ${{ matrix.target }}

  karpenter:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: golang:1.26-bookworm
      # Karpenter listens on every interface, so it runs in namespaces of the test's own.
      options: --init --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: karpenter
      - run: make e2e-karpenter

  node:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: golang:1.26-bookworm
      # The virtual machine runs in namespaces of the test's own.
      options: --init --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          tools: node
      - run: make --keep-going e2e-node e2e-cadvisor
