"""The agents in a process pool, which is started in the way that the argument names."""

import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import agents

if __name__ == "__main__":
    with ProcessPoolExecutor(2, multiprocessing.get_context(sys.argv[1])) as pool:
        print(json.dumps(list(pool.map(agents.agent, ["honest", "silent"] * 2))))
