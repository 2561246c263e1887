"""With no scope declared, looks where a tool call's subprocesses, lasting children and native code work.

Just before work leaves the process, its observer calls `visits.look_at` with the work's `Footprint`. The call's `Visit`
takes before-images of those files, of those `folders` and of those `repositories`. When the call ends, what differs is
credited to it as if it had written the files itself. Native code gives no such notice, so `native` looks afterwards,
and only if the process's counters show a write that nothing explains.
"""
