"""What a tool changes in the objects that its framework hands to it: dependencies, a context, or session state.

snapshots.py copies the plain data in such an object, and handed.py compares the copies from before and after a call.
variables.py finds what a tool reaches by itself, such as a global list, and memory.py compares that.
"""
