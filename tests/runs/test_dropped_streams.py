import asyncio
from contextlib import aclosing

import effectspan


def test_a_stream_that_is_dropped_as_the_loop_ends_closes_those_inside_it(telemetry, caplog):
    cleaned = []

    async def innermost():
        try:
            yield "item"
        finally:
            await asyncio.sleep(0)
            cleaned.append(True)

    async def relay(inner):
        async with aclosing(inner):
            async for item in inner:
                yield item

    async def main():
        async for _ in effectspan.tool(relay)(relay(innermost())):
            break

    asyncio.run(main())
    assert cleaned
    assert not caplog.records
    assert [facts["finish_reason"] for facts in telemetry.facts("tool")] == ["cancelled"]
