# Hand-written loops on the models' own SDKs, and the frameworks that are followed through them.
.PHONY: test-loops

test-all: test-loops

# One process uses each, so its byte code is not compiled beforehand.
LOOPS := .venvs/loops/.ready .venvs/oldest-loops/.ready
$(LOOPS): RELEASES += $(LOOPS)

test-loops: $(LOOPS) ## Run hand-written loops, and six more frameworks, against a scripted model
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venvs/loops/bin/python -m pytest -p pytest_timeout tests/integrations/loops
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venvs/oldest-loops/bin/python -m pytest -p pytest_timeout tests/integrations/loops

# The packages of the manual's Node example. They are installed beside their place and then moved.
NODE_EXAMPLE := $(CACHE)/node-example-$(shell cksum < docs/examples/node/package.json | tr ' ' -)

$(NODE_EXAMPLE):
	mkdir -p $(CACHE) && scratch=$$(mktemp -d $(CACHE)/scratch.XXXXXX) && trap 'rm -rf $$scratch' EXIT \
		&& cp docs/examples/node/package.json $$scratch \
		&& npm install --prefix $$scratch --silent --no-audit --no-fund --ignore-scripts && mv $$scratch $@

.PHONY: node-example
node-example: $(NODE_EXAMPLE)
	@mkdir -p build && ln -sfn $(NODE_EXAMPLE) build/node-example

ifneq ($(or $(filter true,$(CI)),$(shell command -v npm)),)
test-core: node-example
endif
