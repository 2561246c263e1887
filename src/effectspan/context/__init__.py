"""Which run or tool call the current code is working for.

Each open run or tool call is an `Operation` (operations.py), and a context variable names the current one. threads.py
and green_threads.py carry it into threads and pools, queues.py notices a worker that serves another run, and
generators.py corrects it for a run that is open inside a generator. An observer's patch asks for `current_call()`, and
reports effects and gaps to it, through provisional.py where the outcome comes later.

patching.py and sealed.py make the reversible patches, out of patch.py and stand_ins.py, and hiding.py has those for I/O
that is never work. As runs start and end, displacement.py asks whether each patch is still called, which chains.py
finds out. What mocks.py recognises is never patched, and imports.py says when a module of the host's is ready.
forks.py keeps a fork from copying a lock that another thread holds.
"""
