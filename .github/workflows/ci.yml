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

  platforms:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-latest, name: macos-aarch64 }
          - { os: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo test --locked
      - run: cargo run --release --locked -- check scenarios/*.toml
      # An artifact drops the modes of its files, so the binary travels in an archive.
      - run: >-
          tar -czf spinney-${{ matrix.name }}.tar.gz LICENSE-*
          -C src/models/hangman english-COPYRIGHT
          -C ../../../target/release spinney${{ runner.os == 'Windows' && '.exe' || '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: spinney-${{ matrix.name }}
          path: spinney-${{ matrix.name }}.tar.gz
