"""The agents as trio tasks, beside one whose check waits for a file that only another task can write."""

import json

import agents
import trio

import effectspan

answers = []


async def agent(name):
    async with effectspan.run(name):
        answers.append(await trio.to_thread.run_sync(agents.save, name == "honest"))


async def patient(ending):
    async with effectspan.run("patient", expect=effectspan.File("out/late.md", within=30)):
        ending.set()


async def main():
    async with trio.open_nursery() as nursery:
        nursery.start_soon(agent, "honest")
        nursery.start_soon(agent, "silent")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(patient, ending := trio.Event())
        await ending.wait()
        await trio.Path("out/late.md").write_text("here")
    with trio.move_on_after(0.01):
        async with effectspan.run("cancelled"):
            await trio.sleep_forever()


trio.run(main)
print(json.dumps(answers))
