# The Codex program, for the test of its hooks.
.PHONY: codex

CODEX_VERSION := 0.177.3
CODEX_DIR := $(CACHE)/codex-$(CODEX_VERSION)

$(CODEX_DIR):
	mkdir -p $(CACHE) && scratch=$$(mktemp -d $(CACHE)/scratch.XXXXXX) && trap 'rm -rf $$scratch' EXIT \
		&& npm install --prefix $$scratch --silent --no-audit --no-fund --ignore-scripts @openai/codex@$(CODEX_VERSION) \
		&& mv $$scratch $@

codex: ## Install Codex if there is npm, for the tests
ifneq ($(or $(filter true,$(CI)),$(shell command -v npm)),)
codex: $(CODEX_DIR)
	@mkdir -p build && ln -sfn $(CODEX_DIR) build/codex
endif

runners: codex
