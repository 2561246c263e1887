"""A job that declares nothing: twelve good days, and then one on which it only moves its cursor."""

from pathlib import Path

import effectspan


@effectspan.tool
def save(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)


effectspan.instrument(store=True)
for day in range(1, 14):
    with effectspan.run("sales-digest") as run:
        if day < 13:
            save(f"digests/2026-03-{day:02}.md", f"Sales on day {day} were steady.\n" * 20)
        save("cursor.json", f'{{"day": {day}}}')
        run.claim(message="I wrote today's digest.")
    print(f"day {day:2}  {run.verdict}", *run.attributes.get("gen_ai.work.warning.details", ()), sep="  ")
