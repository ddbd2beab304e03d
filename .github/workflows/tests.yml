name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        python: ["3.11", "3.13"]
        include:
          - { os: ubuntu-24.04, python: "3.14" }
          - { os: windows-2025, python: "3.14" }
          - { os: macos-14, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      UV_PYTHON: ${{ matrix.python }}
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          version: 0.13.15
      - name: Index and search as a new user
        env:
          PICTAG_HOME: ${{ runner.temp }}/home
        run: |
          uv run pictag index docs/gallery.jpg
          uv run pictag search --like docs/gallery.jpg --all
          uv run pictag search gallery | grep gallery.jpg
          uv run pictag admin doctor
          uv run pictag engine stop
      - name: Run the tests
        run: uv run --group dev pytest --numprocesses=2

  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          version: 0.13.15
      - run: scripts/lock --check
      - run: uv run --group dev ruff check .
      - run: uv run --group dev ruff format --check .
      - run: for system in linux darwin win32; do uv run --group dev mypy --platform "$system"; done
      - run: uv run --group dev lint-imports
