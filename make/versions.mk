# The newest Python that we support. The oldest OpenTelemetry SDK is covered in frameworks.mk.
.PHONY: test-newest-python

NEWEST := 3.14
PYENV_NEWEST = $(lastword $(wildcard $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions/$(NEWEST).*/bin/python))
CONDA_NEWEST = $(if $(shell command -v micromamba),$(CACHE)/python-$(NEWEST)/bin/python)
NEWEST_PYTHON ?= $(or $(PYENV_NEWEST),$(shell command -v python$(NEWEST)),$(CONDA_NEWEST))

# A conda environment can't be moved, so a mark tells that this one is whole.
$(CACHE)/python-$(NEWEST)/.ready:
	rm -rf $(@D) && micromamba create --quiet --yes --prefix $(@D) --channel conda-forge python=$(NEWEST) && touch $@

.venvs/newest/.ready: pyproject.toml make/versions.mk \
		| $(UV) $(if $(filter $(CONDA_NEWEST),$(NEWEST_PYTHON)),$(CACHE)/python-$(NEWEST)/.ready)
	$(UV) venv --quiet --clear --python $(or $(NEWEST_PYTHON),$(NEWEST)) $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D)/bin/python --editable . --group test
	@touch $@

test-all: test-newest-python
ifneq ($(or $(filter true,$(CI)),$(NEWEST_PYTHON)),)
test-newest-python: .venvs/newest/.ready ## Run the quick tests on Python 3.14
	PATH="$(CURDIR)/.venvs/newest/bin:$$PATH" CI= .venvs/newest/bin/pytest $(QUICK_TESTS)
else
test-newest-python:
	@echo "SKIPPED: $@, because neither Python $(NEWEST) nor micromamba is installed."
endif
