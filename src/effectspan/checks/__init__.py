"""What must hold after a run, and whether it does. Each kind of check is one module, which `KINDS` lists.

1. `checklist` calls each check's `before` when the run starts, and its `after` when the run has ended.
2. A check gives a `CheckResult`: passed, failed or unknown, with the effects that it found.
3. `statements` compares what the final message asserts with what was observed.

A new check extends `base.Check`, or `readback.ReadBack` if it reads another system before and after the run. `content`,
`fields` and `rows` compare what was read with what is expected.
"""

KINDS = {
    "file": "File",
    "git": "Git",
    "query": "Query",
    "http": "Http",
    "redis": "Redis",
    "s3": "S3",
    "sqs": "Sqs",
    "acknowledged": "Acknowledged",
    "command": "Command",
    "call": "Call",
    "tests": "Tests",
    "judge": "Judge",
}
"""For each key that starts a check's table in effectspan.toml, the class in the module of that name."""
