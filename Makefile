# Each target first sets up what it needs: system packages, .venv and the build.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
INSTALL := scripts/install-packages
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadgroup
BEYOND_THE_CORE := blender notebook test_examples.py test_packages.py

C_FILES := $(shell find csrc $(wildcard tests/c tests/fuzz) -name '*.[ch]' -o -name '*.inc')
SHADERS := $(shell find csrc structsurfel/_render -name '*.glsl')
ASK = $(shell $(BIN)/python -c '$(1)')

.PHONY: help demo quick test test-programs test-c test-windows test-packages fuzz lint addon bench clean packages

help:
	@echo "make demo     write the cloth animation to out/cloth.gif"
	@echo "make quick    run the core's tests, in about a minute"
	@echo "make test     run the Python tests, after installing Blender 4.2 from PyPI and Chromium"
	@echo "make test-c   run the C core's tests under ASan and UBSan, and for Arm under qemu"
	@echo "make fuzz     fuzz the parsers, the bake and the player, for SECONDS=60 each, or with ONLY=name one"
	@echo "make test-windows   run the C core's tests as a Windows program, under Wine"
	@echo "make test-packages  install a wheel, an sdist and a git URL on two Pythons"
	@echo "make lint     run ruff, mypy, clang-format and clang-tidy"
	@echo "make addon    write the Blender extension to dist/"
	@echo "make bench    run the benchmarks, or with ONLY=name one of them"
	@echo "make clean    remove .venv, the Blenders and all that was built"

demo: .venv/built
	@mkdir -p out
	$(BIN)/structsurfel demo cloth -o out/cloth.gif

quick: .venv/built .venv/tools
	$(PYTEST) -m "not slow and not long" $(addprefix --ignore tests/,$(BEYOND_THE_CORE))

test: .venv/built .venv/tools test-programs
	$(PYTEST)

# Where one of these cannot be installed, the tests that need it skip and say so.
test-programs: .bpy/made
	-@$(INSTALL) glslang-tools xvfb xauth
	-@$(INSTALL) chromium

test-c: packages
	@$(INSTALL) clang libclang-rt-dev gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	$(MAKE) -j "$$(nproc)" -C tests/c $(BUILDS)

fuzz: .venv/built .venv/tools
	@$(INSTALL) clang libclang-rt-dev
	$(PIP) atheris
	$(MAKE) -C tests/fuzz PYTHON=$(CURDIR)/$(BIN)/python

test-windows: packages
	@$(INSTALL) g++-mingw-w64-x86-64-win32 meson wine wine64 xvfb xauth
	scripts/make-windows-libraries build/windows-libraries
	$(MAKE) -j "$$(nproc)" -C tests/c windows

test-packages: .venv/built .venv/tools
	@$(INSTALL) git
	$(BIN)/python -m pytest -m slow tests/test_packages.py

lint: .venv/built .venv/tools
	@$(INSTALL) clang-format clang-tidy libosd-dev libembree-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --cache-dir .venv/import-linter
	$(BIN)/python scripts/check_c_layers.py
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES) benchmarks/*.cpp
	@echo clang-tidy; printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I {} \
	    clang-tidy --quiet {} -- -std=gnu11 -DCGLM_ALL_UNALIGNED -Icsrc -Itests/c -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=50000 \
	    -isystem "$(call ASK,import sysconfig; print(sysconfig.get_path("include")))" \
	    -isystem "$(call ASK,import numpy; print(numpy.get_include()))"
	@clang-tidy --quiet benchmarks/*.cpp -- -std=c++17 -fno-caret-diagnostics

addon: .venv/tools
	$(BIN)/python scripts/build_addon.py

bench: .venv/built .venv/tools .venv/bench-tools
	@$(INSTALL) libosd-dev libembree-dev libusb-1.0-0
	$(BIN)/python benchmarks/run.py $(ONLY)

clean:
	rm -rf .venv .bpy .bpy-splats build dist out *.egg-info structsurfel/*.so

packages:
	@$(INSTALL) build-essential libcglm-dev libepoxy-dev libzstd-dev libmeshoptimizer-dev \
	    libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri

.venv/made: | packages
	@scripts/make-venv $(PYTHON) .venv
	@touch $@

.bpy/made: scripts/make-bpy
	-PYTHON=$(PYTHON) scripts/make-bpy

.venv/built: .venv/made pyproject.toml setup.py $(filter csrc/%,$(C_FILES)) $(SHADERS)
	$(PIP) --editable .
	@touch $@

# An extra by itself, since asking for ".[dev]" would compile the core again.
.venv/tools: EXTRA := dev
.venv/bench-tools: EXTRA := bench
.venv/tools .venv/bench-tools: .venv/made pyproject.toml
	@$(BIN)/python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	    print(*project["optional-dependencies"]["$(EXTRA)"], sep="\n")' > $@.txt
	$(PIP) --requirement $@.txt
	@touch $@
