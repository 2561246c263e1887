# The agent frameworks, in environments of their own, and the tests that run their real loops.
.PHONY: frameworks test-frameworks

REQUIREMENTS := tests/integrations/requirements

.venvs/frameworks/.ready: $(filter-out %/crewai.txt %/hosts.txt,$(wildcard $(REQUIREMENTS)/*.txt))

# Byte code is compiled once here, and not by each of the processes that the tests start.
.venvs/%/.ready: $(REQUIREMENTS)/%.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D)/bin/python --editable . --group runner --requirement $<
	@touch $@

frameworks: .venvs/frameworks/.ready .venvs/crewai/.ready ## Install the ten agent frameworks under .venvs/

test: test-frameworks

# .venvs/frameworks has the oldest OpenTelemetry SDK that we support, so the tests of spans run there as well.
test-frameworks: setup frameworks ## Run each framework's real loop against a scripted model
	$(BIN)/python -m tests.integrations.frameworks $(FRAMEWORK_ARGS)
	.venvs/frameworks/bin/python -m pytest tests/runs tests/telemetry
