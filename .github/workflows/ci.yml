name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      full:
        description: Run the slow checks too
        type: boolean
        default: true

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}-${{ github.event_name }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ inputs.full && 150 || 45 }}
    container:
      # The speed gate's counts are for this Node and Debian 12's g++.
      image: node:20.20-bookworm
      # The interop tests make a network namespace that has only loopback.
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt apparmor=unconfined --init
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run ${{ inputs.full && '--full' || '' }}
