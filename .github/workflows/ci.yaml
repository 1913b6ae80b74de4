name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # tools/install.sh takes Prometheus and Chromium from Debian.
      image: golang:1.26-bookworm
      # The image's test mounts a read-only root, and the real node runs in namespaces of its own.
      options: --init --shm-size 1g --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: ./.github/actions/setup
        with:
          tools: all
      - run: .ci/run
      - run: make race
