# The newest Python that we support. The oldest OpenTelemetry SDK is covered in frameworks.mk.
.PHONY: test-newest-python

PYENV_NEWEST = $(wildcard $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions/3.13*/bin/python)
NEWEST_PYTHON ?= $(lastword $(or $(PYENV_NEWEST),$(shell command -v python3.13)))

.venvs/newest/.ready: pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(or $(NEWEST_PYTHON),3.13) $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D)/bin/python --editable . --group test
	@touch $@

test: test-newest-python
ifneq ($(or $(filter true,$(CI)),$(NEWEST_PYTHON)),)
test-newest-python: .venvs/newest/.ready ## Run the fast tests on Python 3.13
	PATH="$(CURDIR)/.venvs/newest/bin:$$PATH" .venvs/newest/bin/pytest -q -m "not slow" --ignore tests/e2e
else
test-newest-python:
	@echo "SKIPPED: $@, because Python 3.13 is not installed."
endif
