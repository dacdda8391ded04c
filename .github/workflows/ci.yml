name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  every-check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v2
      - name: Install the oldest Rust that the project supports
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      - uses: Swatinem/rust-cache@v2
      - name: Fetch the spec suite
        run: |
          git clone --filter=blob:none https://github.com/WebAssembly/testsuite "$RUNNER_TEMP/spec"
          git -C "$RUNNER_TEMP/spec" checkout 193e551
      - name: Let Chromium start its sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # The image has Chromium and Firefox, and the script installs WebKit.
      - run: .ci/run --spec "$RUNNER_TEMP/spec"

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: |
          rustup toolchain install stable --profile minimal --target wasm32-unknown-unknown,wasm32-wasip1
          rustup default stable
      - uses: Swatinem/rust-cache@v2
      - run: cargo xtask dist --programs-only --debug
      # The other packages' ignored tests need wabt, wasm-pack, Trunk or the browsers.
      - run: cargo test --locked -p inline-opt-config -p inline-opt-core -p inline-opt -p cargo-inline-opt -- --include-ignored
