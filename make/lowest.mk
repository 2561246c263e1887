# The lowest version of each dependency and extra that pyproject.toml allows.
.PHONY: test-lowest

LOWEST_TESTS := tests/alerts tests/declarations tests/notifications tests/observers/git/test_ignore.py tests/otlp \
	tests/parsing tests/processes tests/runs/test_tool.py tests/store tests/telemetry tests/cli/test_alerts.py

.venvs/lowest/.ready: pyproject.toml | $(UV)
	$(UV) venv --quiet --clear --python $(BIN)/python $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D)/bin/python --resolution lowest-direct \
		--editable . --requirements pyproject.toml --all-extras
	$(UV) pip install --quiet --python $(@D)/bin/python --group runner aiosmtpd
	@touch $@

test-all: test-lowest
test-lowest: .venvs/lowest/.ready ## Run a part of the fast tests on the lowest declared versions
	PATH="$(CURDIR)/.venvs/lowest/bin:$$PATH" .venvs/lowest/bin/pytest -q -m "not slow" $(LOWEST_TESTS)
