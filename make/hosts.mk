# The servers that agents run in, the tracers that run beside us, and CPython's own tests under our patches.
.PHONY: test-hosts test-cpython

test: test-hosts

test-hosts: .venvs/hosts/.ready ## Run agents in gunicorn, uvicorn and Celery, and beside Sentry and ddtrace
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venvs/hosts/bin/python -m pytest -p pytest_timeout tests/hosts

test-cpython: setup ## Run CPython's tests of the modules that we patch, inside a tool call
	$(BIN)/python -m tests.hosts.cpython
