PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
# Slow builds live outside the checkout, so that a fresh clone finds them.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/effectspan-build
export PATH := $(CURDIR)/$(BIN):$(PATH)

.DEFAULT_GOAL := help
.PHONY: help setup demo test test-all test-core test-fast lint lint-python format generate

help: ## List the targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

setup: .venv/.ready ## Create .venv, with effectspan and the development tools

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.ready: pyproject.toml | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --editable . --group test --group lint
	@touch $@

demo: setup ## Judge an honest agent and a silent one (scripted model: no key, no network)
	@$(BIN)/python docs/examples/demo.py

# These start many processes, or need a server, a browser or another language's tools.
NOT_QUICK := $(addprefix --ignore=tests/,e2e integrations/coding_agents observers/messages observers/sql report \
	testruns/test_real_runners.py)
QUICK_TESTS := -q -rfE -m "not slow" $(NOT_QUICK)

test: setup ## The quick tests, which need only Python, make and git
	CI= $(BIN)/pytest $(QUICK_TESTS) --ignore=tests/cli
	@echo "Left out: tests marked slow, the command line, databases and queues, the browser, frameworks, coding agents,"
	@echo "other versions of Python and our dependencies, and the Collector. \`make test-all\` runs them."

test-all: test-core ## Every test, with real servers, frameworks and the Collector, which it installs

test-core: setup
	$(BIN)/pytest

test-fast: test

lint: lint-python ## Style, types and import order

lint-python: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m tests.structure

format: setup ## Format the code
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

generate: setup ## Write the constants and the reference page from semconv/
	$(BIN)/python semconv/generate.py

# Each of these adds its own prerequisites to `test-all` and `lint`.
include $(wildcard make/*.mk)
