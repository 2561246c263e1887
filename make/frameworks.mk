# The agent frameworks, in environments of their own, and the tests that run their real loops.
.PHONY: frameworks test-frameworks

REQUIREMENTS := tests/integrations/requirements

.venvs/frameworks/.ready: $(REQUIREMENTS)/mcp-claude-smolagents.txt $(REQUIREMENTS)/adk-strands-agent-framework.txt

# Each of these is used by one process.
RELEASES := .venvs/oldest/.ready .venvs/oldest-crewai/.ready .venvs/newest-mcp/.ready

# For the others, byte code is compiled once here, and not by each of the processes that the tests start.
.venvs/%/.ready: $(REQUIREMENTS)/%.txt pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(UV) pip install --quiet $(if $(filter $@,$(RELEASES)),,--compile-bytecode) --python $(@D)/bin/python \
		--editable . --group runner --requirement $<
	@touch $@

frameworks: .venvs/frameworks/.ready .venvs/crewai/.ready $(RELEASES) ## Install the oldest and newest agent frameworks

test-all: test-frameworks

# .venvs/oldest has the oldest OpenTelemetry SDK that we support, so the tests of spans run there as well.
test-frameworks: setup frameworks ## Run each framework's real loop against a scripted model
	$(BIN)/python -m tests.integrations.frameworks $(FRAMEWORK_ARGS)
	.venvs/oldest/bin/python -m pytest tests/runs tests/telemetry
