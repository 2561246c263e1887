# Speed, as ratios within one run. None of this is part of `make test-all`.
.PHONY: bench

# Not editable, since that adds to the start of every process that is timed.
bench: setup ## Measure what effectspan costs, beside its peers
	$(UV) venv --quiet --allow-existing --python $(BIN)/python .venvs/bench
	$(UV) pip install --quiet --compile-bytecode --python .venvs/bench/bin/python --reinstall-package effectspan \
		. in-toto openinference-instrumentation
	.venvs/bench/bin/python -m tests.benchmarks.overhead $(BENCH_ARGS)
	$(if $(BENCH_ARGS),,$(BIN)/python -m tests.benchmarks.store_speed)
	$(if $(BENCH_ARGS),,$(BIN)/python -m tests.benchmarks.check_speed)
	$(if $(BENCH_ARGS),,$(BIN)/python -m tests.benchmarks.growth)
	$(if $(BENCH_ARGS),,$(BIN)/python -m tests.benchmarks.many_runs)
	$(if $(BENCH_ARGS),,$(BIN)/python -m tests.benchmarks.habits_year)
