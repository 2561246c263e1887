# Test runners that only the tests of the test counts need.
.PHONY: runners

JS_RUNNERS := jest@29.7.0 vitest@3.2.4
JS_RUNNERS_DIR := $(CACHE)/js-runners-$(shell echo $(JS_RUNNERS) | cksum | tr ' ' -)
XDIST := pytest-xdist==3.9.0 execnet==2.1.2

# Each is installed beside its place and then moved, so that an interrupted install is never found.
$(JS_RUNNERS_DIR):
	mkdir -p $(CACHE) && scratch=$$(mktemp -d $(CACHE)/scratch.XXXXXX) && trap 'rm -rf $$scratch' EXIT \
		&& npm install --prefix $$scratch --silent --no-audit --no-fund --ignore-scripts $(JS_RUNNERS) && mv $$scratch $@

# Not in .venv, where it would load into every other test's pytest.
build/xdist: | $(UV)
	rm -rf $@.partial && $(UV) pip install --quiet --python $(BIN)/python --no-deps --target $@.partial $(XDIST) \
		&& mv $@.partial $@

runners: build/xdist ## Install pytest-xdist, and jest and vitest if there is npm, for the tests
ifneq ($(or $(filter true,$(CI)),$(shell command -v npm)),)
runners: $(JS_RUNNERS_DIR)
	@ln -sfn $(JS_RUNNERS_DIR) build/js-runners
endif

test-core: runners
