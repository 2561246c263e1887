# The Collector, and the tests that run it with Prometheus, Alertmanager and Jaeger.
.PHONY: collector e2e e2e-prometheus-3 e2e-tools dashboard generate-collector test-collector

BUILDER := go.opentelemetry.io/collector/cmd/builder@v0.165.0
# The versions in compose.yaml. Jaeger 2.13.0 is v1.76.0 of its Go module.
JAEGER_VERSION := v1.76.0
ALERTMANAGER_VERSION := v0.28.1
# Prometheus 3.16.0. From this module, its service discovery can be left out, which is most of the build.
PROMETHEUS_3_VERSION := v0.316.0

COLLECTOR_INPUTS := collector-config/builder.yaml $(sort $(shell find src/genaiworkprocessor \
	\( -name '*.go' -o -name go.mod -o -name dialects.json \) ! -name '*_test.go' 2>/dev/null))
COLLECTOR_KEY := $(shell { echo $(BUILDER); go version; cat $(COLLECTOR_INPUTS); } 2>/dev/null | cksum | tr ' ' -)
OTELCOL := $(CACHE)/otelcol-$(COLLECTOR_KEY)
JAEGER := $(CACHE)/jaeger-$(JAEGER_VERSION)
ALERTMANAGER := $(CACHE)/alertmanager-$(ALERTMANAGER_VERSION)
PROMETHEUS_3 := $(CACHE)/prometheus-$(PROMETHEUS_3_VERSION)
PROMTOOL_3 := $(CACHE)/promtool-$(PROMETHEUS_3_VERSION)
DEBIAN := $(CACHE)/debian/usr/bin

# A Prometheus on PATH comes first. Otherwise Debian's is unpacked: that needs no root, and starts no service.
PROMETHEUS := $(or $(shell command -v prometheus),$(DEBIAN)/prometheus)
PROMTOOL := $(or $(shell command -v promtool),$(DEBIAN)/promtool)

# Each build happens in a scratch folder and is then moved, so that an interrupted one is never found in the cache.
SCRATCH = mkdir -p $(CACHE) && scratch=$$(mktemp -d $(CACHE)/scratch.XXXXXX) && trap 'rm -rf $$scratch' EXIT

collector: $(OTELCOL) ## Build the Collector at build/otelcol (needs Go)
	@mkdir -p build && ln -sf $(OTELCOL) build/otelcol

$(OTELCOL):
	$(SCRATCH) && env dist.output_path=$$scratch go run $(BUILDER) --config collector-config/builder.yaml \
		&& mv $$scratch/otelcol $@

# $(call build-for-tests,PACKAGE,VERSION,FLAGS). Only the tests run these, so they are not optimised, which is quicker.
build-for-tests = $(SCRATCH) && cd $$scratch && go mod init tool && go get -tool $(1)@$(2) \
	&& go build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' $(3) -o tool $(1) && mv tool $@

$(JAEGER):
	$(call build-for-tests,github.com/jaegertracing/jaeger/cmd/jaeger,$(JAEGER_VERSION))

$(ALERTMANAGER):
	$(call build-for-tests,github.com/prometheus/alertmanager/cmd/alertmanager,$(ALERTMANAGER_VERSION))

$(PROMETHEUS_3):
	$(call build-for-tests,github.com/prometheus/prometheus/cmd/prometheus,$(PROMETHEUS_3_VERSION),-tags remove_all_sd)

$(PROMTOOL_3):
	$(call build-for-tests,github.com/prometheus/prometheus/cmd/promtool,$(PROMETHEUS_3_VERSION),-tags remove_all_sd)

# Newer releases of Debian have promtool in a package of its own.
$(DEBIAN)/prometheus $(DEBIAN)/promtool: | $(CACHE)/debian
$(CACHE)/debian:
	@command -v apt-get >/dev/null || { echo "Put prometheus and promtool on PATH." >&2; exit 1; }
	$(SCRATCH) && cd $$scratch && mkdir -p lists/partial \
		&& apt="apt-get -qq -o Dir::State::Lists=$$scratch/lists -o Dir::Cache=$$scratch -o APT::Sandbox::User=$$(id -un)" \
		&& $$apt update && $$apt download prometheus && dpkg -x prometheus_*.deb root \
		&& { test -x root/usr/bin/promtool || { $$apt download promtool && dpkg -x promtool_*.deb root; }; } && mv root $@

.venv/.grafana: collector-config/grafana/requirements.txt | .venv/.ready
	$(UV) pip install --quiet --python $(BIN)/python --requirement $<
	@touch $@

dashboard: .venv/.grafana ## Write the Grafana dashboard's JSON from its source
	$(BIN)/python collector-config/grafana/dashboard.py

# Not in .venv, where a pytest plugin of theirs would load into every test.
.venvs/schemas/.ready: tests/e2e/collector/requirements.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(UV) pip install --quiet --python $(@D)/bin/python --requirement $<
	@touch $@

generate: generate-collector
generate-collector: setup
	$(BIN)/python collector-config/kubernetes/prometheus_rule.py

e2e-tools: collector $(JAEGER) $(PROMETHEUS) $(PROMTOOL) $(ALERTMANAGER)
	@ln -sf $(JAEGER) build/jaeger && ln -sf $(PROMETHEUS) build/prometheus && ln -sf $(PROMTOOL) build/promtool \
		&& ln -sf $(ALERTMANAGER) build/alertmanager

e2e: setup .venv/.grafana .venvs/schemas/.ready e2e-tools ## Test with a real Collector, Prometheus, Alertmanager and Jaeger (needs Go)
	COLLECTOR_E2E=1 $(BIN)/pytest tests/e2e/collector $(E2E_ARGS)

e2e-prometheus-3: $(PROMETHEUS_3) $(PROMTOOL_3) ## The same with Prometheus 3, which `make test-all` leaves out for its build time
	$(MAKE) e2e PROMETHEUS=$(PROMETHEUS_3) PROMTOOL=$(PROMTOOL_3)

test-all: test-collector
ifneq ($(or $(filter true,$(CI)),$(shell command -v go)),)
test-collector: e2e
else
test-collector:
	@echo "SKIPPED: the Collector, Prometheus, Alertmanager and Jaeger tests (make e2e), because Go is not installed."
endif
