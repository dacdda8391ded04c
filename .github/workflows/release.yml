# Builds the files for the tag that `cargo xtask release --publish` pushed. See docs/releasing.md.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  dist:
    strategy:
      matrix:
        include:
          - os: ubuntu-24.04
          - { os: ubuntu-24.04-arm, flags: --programs-only }
          - { os: macos-latest, flags: --programs-only }
          - { os: windows-latest, flags: --programs-only }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the workspace's version
        if: github.ref_type == 'tag'
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: |
          rustup toolchain install stable --profile minimal
          rustup default stable
      - run: cargo xtask dist ${{ matrix.flags }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            target/dist
            !target/dist/playground
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: dist
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Gather the files under one list of checksums
        run: |
          mkdir files
          find built -type f ! -name SHA256SUMS -exec mv {} files \;
          cat built/*/SHA256SUMS > files/SHA256SUMS
          cd files
          sha256sum --check SHA256SUMS
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" files/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
