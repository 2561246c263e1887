# The servers that agents run in, the tracers that run beside us, and CPython's own tests under our patches.
.PHONY: test-hosts test-cpython test-patch-list patch-list

test-all: test-hosts test-patch-list

test-hosts: .venvs/hosts/.ready ## Run agents in gunicorn, uvicorn and Celery, and beside Sentry and ddtrace
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venvs/hosts/bin/python -m pytest -p pytest_timeout tests/hosts

test-cpython: setup ## Run CPython's tests of the modules that we patch, inside a tool call
	$(BIN)/python -m tests.hosts.cpython

PATCH_LIST = export OTEL_SDK_DISABLED=true CREWAI_DISABLE_TELEMETRY=true LITELLM_LOCAL_MODEL_COST_MAP=true; \
	$(BIN)/python -m tests.hosts.patch_list $(1) \
	&& .venvs/hosts/bin/python -m tests.hosts.patch_list $(1) gevent.threadpool eventlet.greenthread \
	&& .venvs/frameworks/bin/python -m tests.hosts.patch_list $(1) framework \
	&& .venvs/crewai/bin/python -m tests.hosts.patch_list $(1) crewai

test-patch-list: setup frameworks .venvs/hosts/.ready
	$(call PATCH_LIST,--check)

patch-list: setup frameworks .venvs/hosts/.ready ## Write the table of docs/patches.md
	$(call PATCH_LIST)
