# The optional gen_ai_work processor, in Go.
.PHONY: lint-processor test-processor e2e-processor bench-processor generate-processor

PROCESSOR := src/genaiworkprocessor

generate: generate-processor
generate-processor: setup
	$(BIN)/python $(PROCESSOR)/dialects.py

e2e-processor: setup collector
	PROCESSOR_E2E=1 $(BIN)/pytest tests/e2e/processor $(E2E_ARGS)

bench-processor: setup collector ## Compare the processor with none, and with groupbytrace (needs Go and Linux)
	$(BIN)/python -m tests.benchmarks.processor_load $(BENCH_ARGS)

lint: lint-processor
test-all: test-processor
ifneq ($(or $(filter true,$(CI)),$(shell command -v go)),)
# With the builder's own flags, vet finds its packages in the build cache.
lint-processor:
	@unformatted=$$(gofmt -d $(PROCESSOR)) && test -z "$$unformatted" || { echo "$$unformatted"; exit 1; }
	CGO_ENABLED=0 go vet -C $(PROCESSOR) -trimpath ./...

test-processor: e2e-processor ## Test the Go processor, with the race detector and in a real Collector (needs Go)
	go test -C $(PROCESSOR) -race -trimpath -count=1 ./...
else
lint-processor test-processor:
	@echo "SKIPPED: $@, because Go is not installed."
endif
