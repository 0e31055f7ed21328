name: Packages

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          repository: recp/cglm
          ref: v0.9.6
          path: cglm
      - run: cp cglm/LICENSE LICENSE-cglm
      - uses: actions/checkout@v5
        with:
          repository: zeux/meshoptimizer
          ref: v0.25
          path: meshoptimizer
      - run: cp meshoptimizer/LICENSE.md LICENSE-meshoptimizer
      - if: runner.os == 'Windows'
        id: msys2
        uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: mingw-w64-ucrt-x86_64-gcc mingw-w64-ucrt-x86_64-libepoxy mingw-w64-ucrt-x86_64-zstd mingw-w64-ucrt-x86_64-meshoptimizer
      - if: runner.os == 'Windows'
        env:
          MSYS2: ${{ steps.msys2.outputs.msys2-location }}
        run: |
          Add-Content $env:GITHUB_PATH "$env:MSYS2\ucrt64\bin"
          cp "$env:MSYS2\ucrt64\share\licenses\libepoxy\COPYING" LICENSE-libepoxy
          cp "$env:MSYS2\ucrt64\share\licenses\zstd\LICENSE" LICENSE-zstd
      - run: pipx run "cibuildwheel~=4.3" --config-file .github/cibuildwheel.toml
      - uses: actions/upload-artifact@v5
        with:
          name: wheel-${{ matrix.runner }}
          path: wheelhouse/*.whl
          if-no-files-found: error

  # One system's failure does not hold back the add-ons of the others.
  add-ons-and-sdist:
    needs: wheel
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pipx run build --sdist
      - uses: actions/download-artifact@v6
        with:
          pattern: wheel-*
          merge-multiple: true
          path: dist
      - run: for wheel in dist/*.whl; do python scripts/build_addon.py --wheel "$wheel"; done
      - uses: actions/upload-artifact@v5
        with:
          name: packages
          path: dist
