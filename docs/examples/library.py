"""effectspan in your own loop: one tool, one run, and a check on the deliverable."""

from pathlib import Path

import effectspan


@effectspan.tool(effects="required")
def write_report(text: str) -> str:
    Path("out").mkdir(exist_ok=True)
    Path("out/report.md").write_text(text)
    return "ok"


for text in ("Total: 42", "Total: 42", "I forgot the numbers"):
    with effectspan.run(
        "nightly-report",
        watch=["out"],
        expect=[effectspan.File("out/report.md", contains="Total")],
        forbid=["tests/**"],
    ) as run:
        write_report(text)
        run.claim(message="Done, I wrote the report.")
    print(run.verdict, "-", run.attributes["gen_ai.work.explanation"])
