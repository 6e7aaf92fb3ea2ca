# Tests, packages and installs Backtrail on all three systems. A tag such as v0.2.0 also makes a draft release.
name: Test and release

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu with WebKitGTK 4.1, so that the packages run on it and on Debian 12.
        system: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 180
    defaults:
      run:
        shell: bash
    steps:
      # The scripts and the tests' fixtures must keep their line ends on Windows.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - run: scripts/package
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          if-no-files-found: error
          path: |
            target/release/bundle/deb/*.deb
            target/release/bundle/rpm/*.rpm
            target/release/bundle/dmg/*.dmg
            target/release/bundle/nsis/*.exe

      - name: Install the .deb
        if: runner.os == 'Linux'
        run: sudo apt-get install -y ./target/release/bundle/deb/*.deb
      - name: Install from the .dmg
        if: runner.os == 'macOS'
        run: |
          hdiutil attach -nobrowse -mountpoint "$RUNNER_TEMP/image" target/release/bundle/dmg/*.dmg
          ditto "$RUNNER_TEMP/image/Backtrail.app" /Applications/Backtrail.app
          hdiutil detach "$RUNNER_TEMP/image"
          echo /Applications/Backtrail.app/Contents/MacOS >>"$GITHUB_PATH"
      - name: Run the installer
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process -Wait (Get-Item target/release/bundle/nsis/*.exe).FullName /S
          $folder = "$env:LOCALAPPDATA\Backtrail"
          if ([Environment]::GetEnvironmentVariable('Path', 'User') -split ';' -notcontains $folder) {
            throw "$folder is not on the PATH."
          }
          Add-Content $env:GITHUB_PATH $folder
      - name: Do the main job with what was installed
        run: node --test tests/installed/main-job.test.js

      - name: Lint, and run every test
        if: runner.os == 'Linux'
        run: .ci/run
      # The tests of the command line and the window need Linux's tools.
      - name: Test the engine and the page
        if: runner.os != 'Linux'
        run: |
          cargo test --locked --workspace --lib
          npm --prefix ui test

  release:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: packages
      - run: find packages -type f -exec gh release create "$GITHUB_REF_NAME" --draft --generate-notes {} +
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
