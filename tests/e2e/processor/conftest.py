import os

# These need the Collector that `make e2e-processor` builds, and it sets the variable.
collect_ignore_glob = [] if os.environ.get("PROCESSOR_E2E") else ["test_*.py"]
