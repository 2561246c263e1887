# The servers that the tests start on loopback. They are linked into build/, as build/postgres and build/redis-server.
.PHONY: services

FIND_POSTGRES = command -v postgres || ls /usr/lib/postgresql/*/bin/postgres 2>/dev/null | sort -V | tail -n 1
FIND_REDIS = command -v redis-server

# $(call link-server,NAME,COMMAND THAT FINDS IT,DEBIAN PACKAGE). Only root, as in a container, installs anything.
link-server = found=$$($(2)); \
	if [ -z "$$found" ] && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $(3) >/dev/null; \
		found=$$($(2)); \
	fi; \
	[ -n "$$found" ] || { echo "The tests need $(1) on PATH. On Debian or Ubuntu: apt-get install $(3)" >&2; exit 1; }; \
	mkdir -p build && ln -sf "$$found" build/$(1)

services: ## Find PostgreSQL and Redis for the tests, or install them
	@$(call link-server,postgres,$(FIND_POSTGRES),postgresql)
	@$(call link-server,redis-server,$(FIND_REDIS),redis-server)

test-core: services
