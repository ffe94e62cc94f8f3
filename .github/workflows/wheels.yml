# Runs .ci/run, builds and tests a wheel for each platform, and publishes on a tag such as v0.1.0.
# Publishing needs this workflow and the environment "pypi" to be a trusted publisher on PyPI.
name: wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: rustup toolchain install stable --profile default && rustup default stable
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --compatibility pypi --out dist
          manylinux: "2014"
      - name: Test the wheel on the oldest Python
        run: &test |
          wheel=$(echo dist/*.whl)
          python -m pip install "${wheel}[test]"
          python -m pytest
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
      - name: Test the same wheel on the newest Python
        run: *test
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Install from the sdist alone
        run: |
          python -m pip install dist/*.tar.gz
          sureline examples/camera.png -o camera.svg
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$(sureline --version)" = "sureline ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error

  publish:
    if: github.event_name == 'push' && github.ref_type == 'tag'
    needs: [checks, wheel, sdist]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
