name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  page:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: read
    outputs:
      url: ${{ steps.pages.outputs.base_url }}/
    steps:
      - uses: actions/checkout@v4
      - id: pages
        uses: actions/configure-pages@v5
      - run: rustup update stable --no-self-update
      - run: cargo xtask page
      - uses: actions/upload-artifact@v4
        with:
          name: page
          path: target/web
          if-no-files-found: error
      - uses: actions/upload-pages-artifact@v3
        with:
          path: target/web

  build:
    needs: page
    strategy:
      matrix:
        include:
          # A program needs the glibc that it was built with, or a later one. This has 2.28.
          - { os: ubuntu-latest, name: linux-x86_64, container: "almalinux:8" }
          - { os: macos-latest, name: macos-arm64 }
          # GitHub keeps this runner until August 2027.
          - { os: macos-15-intel, name: macos-x86_64 }
          - { os: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    steps:
      - name: Set the container up
        if: matrix.container
        run: |
          dnf install --assumeyes --quiet gcc git-core gzip tar
          curl --proto =https --silent --show-error --fail https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - uses: actions/download-artifact@v4
        with:
          name: page
          path: target/web
      # In a container, github.workspace is a path outside it.
      - run: HOBNOB_PAGE=$GITHUB_WORKSPACE/target/web cargo build --release --locked --features launcher
        env:
          HOBNOB_PAGE_URL: ${{ needs.page.outputs.url }}
          # cpal needs it, and .ci/Info.plist states it.
          MACOSX_DEPLOYMENT_TARGET: "14.2"
      - run: .ci/pack target/release hobnob-${{ matrix.name }}
      - name: Try the program as it was packed
        run: |
          target/pack/hobnob sim --chaos --runs 5
          .ci/smoke target/pack/hobnob
      - uses: actions/upload-artifact@v4
        with:
          name: hobnob-${{ matrix.name }}
          path: target/hobnob-${{ matrix.name }}.*
          if-no-files-found: error

  # Only once every program is built, or the page would be newer than all that can be downloaded.
  publish-page:
    needs: [page, build]
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ needs.page.outputs.url }}
    steps:
      - uses: actions/deploy-pages@v4

  publish:
    needs: [page, publish-page]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: hobnob-*
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" hobnob-* --repo "$GITHUB_REPOSITORY" --generate-notes --notes "Play in a browser at $PAGE"
        env:
          PAGE: ${{ needs.page.outputs.url }}
          GH_TOKEN: ${{ github.token }}
