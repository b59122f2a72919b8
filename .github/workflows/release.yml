name: Release

# A tag such as v0.2.0 makes a draft release. Started by hand, it only builds the archives.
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
  archive:
    strategy:
      fail-fast: false
      matrix:
        # A binary for Linux needs the C library that it was built with, or a newer one.
        os: [ubuntu-22.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - name: Install Rust
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup override set 1.95
      - run: .ci/package
      - name: Run the main job with what was packed
        run: |
          cd target/dist/git-handoff-*/
          [[ $GITHUB_REF_TYPE != tag || $(bin/git-handoff --version) == "git-handoff ${GITHUB_REF_NAME#v}" ]] || exit 1
          PATH="$PWD/bin:$PATH" sh share/doc/git-handoff/docs/demo.sh --installed
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.zip
            target/dist/*.sha256
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum --check ./*.sha256
      - run: gh release create "$GITHUB_REF_NAME" ./git-handoff-* --draft --verify-tag --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
