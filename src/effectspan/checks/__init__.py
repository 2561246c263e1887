"""What was expected, and whether it holds. Each kind of check is one module."""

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
