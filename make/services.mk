# The servers that the tests start on loopback. They are linked into build/, each by the name of its program.
.PHONY: services

FIND_POSTGRES = command -v postgres || ls /usr/lib/postgresql/*/bin/postgres 2>/dev/null | sort -V | tail -n 1
FIND_REDIS = command -v redis-server
FIND_MARIADB = command -v mariadbd || ls /usr/sbin/mariadbd 2>/dev/null
FIND_MARIADB_HEADERS = command -v mariadb_config || command -v mysql_config
MYSQLCLIENT := mysqlclient==2.3.2
MONGODB := mongodb=8.3.7
CONDA_MONGODB := $(CACHE)/$(subst =,-,$(MONGODB))
NEW_GIT := git=2.56.0
CONDA_GIT := $(CACHE)/$(subst =,-,$(NEW_GIT))

# $(call link-server,NAME,COMMAND THAT FINDS IT,DEBIAN PACKAGE). Only root, as in a container, installs anything.
link-server = found=$$($(2)); \
	if [ -z "$$found" ] && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $(3) >/dev/null; \
		found=$$($(2)); \
	fi; \
	[ -n "$$found" ] || { echo "The tests need $(1) on PATH. On Debian or Ubuntu: apt-get install $(3)" >&2; exit 1; }; \
	mkdir -p build && ln -sf "$$found" build/$(1)

# Debian has no MongoDB, and no git with reftable. A conda environment can't be moved, so a mark tells that it is whole.
conda-create = rm -rf $(@D) && micromamba create --quiet --yes --prefix $(@D) --channel conda-forge $(1) && touch $@

$(CONDA_MONGODB)/.ready:
	$(call conda-create,$(MONGODB))

$(CONDA_GIT)/.ready:
	$(call conda-create,$(NEW_GIT))

services: setup ## Find PostgreSQL, MariaDB, MongoDB, Redis and a recent git for the tests, or install them
	@$(call link-server,postgres,$(FIND_POSTGRES),postgresql)
	@$(call link-server,redis-server,$(FIND_REDIS),redis-server)
	@$(call link-server,mariadbd,$(FIND_MARIADB),mariadb-server-core)
	@$(call link-server,mariadb_config,$(FIND_MARIADB_HEADERS),libmariadb-dev pkg-config gcc)
	@$(UV) pip install --quiet --python $(BIN)/python $(MYSQLCLIENT)
	@found=$$(command -v mongod) || { command -v micromamba >/dev/null && $(MAKE) -s $(CONDA_MONGODB)/.ready \
		&& found=$(CONDA_MONGODB)/bin/mongod; }; \
	if [ -n "$$found" ]; then ln -sf "$$found" build/mongod; else \
		echo "Neither mongod nor micromamba is on PATH, so PyMongo is not tested." >&2; [ "$(CI)" != true ]; fi
	@if git init -h 2>&1 | grep -q ref-format; then ln -sf "$$(command -v git)" build/git; \
	elif command -v micromamba >/dev/null; then $(MAKE) -s $(CONDA_GIT)/.ready && ln -sf $(CONDA_GIT)/bin/git build/git; \
	else echo "Neither git 2.45 nor micromamba is on PATH, so reftable is not tested." >&2; [ "$(CI)" != true ]; fi

test-core: services
