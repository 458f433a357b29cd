name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    # On 24.04, AppArmor denies a downloaded Chromium the user namespaces of its sandbox.
    runs-on: ubuntu-22.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: scripts/test

  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --check --all
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: scripts/check-python
      - run: scripts/check-deploy

  build:
    if: github.ref_type == 'tag'
    needs: [test, lint]
    strategy:
      matrix:
        # The oldest systems on offer, since a build needs the glibc that it was made with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --release --locked --package trawlnet
      - name: Pack the binary, its man pages and its completions
        run: |
          name=trawlnet-$GITHUB_REF_NAME-linux-$(uname -m)
          mkdir -p dist "$name/man" "$name/completions"
          cp target/release/trawlnet README.md LICENSE LICENSE-APACHE "$name"
          "$name/trawlnet" man --folder "$name/man"
          "$name/trawlnet" completions bash >"$name/completions/trawlnet.bash"
          "$name/trawlnet" completions zsh >"$name/completions/_trawlnet"
          "$name/trawlnet" completions fish >"$name/completions/trawlnet.fish"
          tar -czf "dist/$name.tar.gz" "$name"
      - run: scripts/release wheel
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
