name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    container: rust:1.95
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  binaries:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-latest, name: macos-aarch64 }
          - { os: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 build --release --locked
      - run: cargo +1.95 run --release --locked -- check scenarios/*.toml
        shell: bash
      - uses: actions/upload-artifact@v4
        with:
          name: spinney-${{ matrix.name }}
          path: |
            target/release/spinney
            target/release/spinney.exe
            LICENSE-*
            src/models/hangman/english-COPYRIGHT
