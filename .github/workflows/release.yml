name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64, binary: hobnob }
          - { os: macos-latest, name: macos-arm64, binary: hobnob }
          - { os: windows-latest, name: windows-x86_64, binary: hobnob.exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - run: cargo build --release --locked --package hobnob
      - name: Try the binary
        run: target/release/${{ matrix.binary }} sim --chaos --runs 5
      - name: Pack it
        run: |
          cp target/release/${{ matrix.binary }} .
          tar czf hobnob-${{ matrix.name }}.tar.gz ${{ matrix.binary }} README.md LICENSE-APACHE LICENSE-MIT
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: hobnob-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" hobnob-*.tar.gz --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
