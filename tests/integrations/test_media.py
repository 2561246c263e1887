"""A tool whose product is an image or a sound is not paged for having changed nothing."""

import httpx
import pytest
from pydantic_ai import Agent, BinaryContent, ImageUrl, ToolReturn
from pydantic_ai.models.test import TestModel as Model

import effectspan
from effectspan.integrations import media
from tests.support.acting import act
from tests.support.web import serving

PNG = b"\x89PNG\r\n\x1a\n"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (PNG, True),
        ("data:image/png;base64,iVBOR", True),
        (BinaryContent(b"", media_type="audio/wav"), True),
        (ToolReturn("Here it is.", content=[ImageUrl("https://example.com/1.png")]), True),
        ([{"type": "text", "text": "Here."}, {"type": "image_url", "image_url": {}}], True),
        ({"tool_result": {"content": [{"image": {"format": "png", "source": {}}}]}}, True),
        ("I saved the image.", False),
        ({"type": "imagery", "image": "nginx", "content": ["ok"]}, False),
        (BinaryContent(b"a,b", media_type="text/csv"), False),
        (3, False),
    ],
)
def test_what_is_media(value, expected):
    assert media.is_in(value) is expected


@pytest.mark.parametrize(("read_tools", "verdict"), [([], "unknown"), (["draw"], "zero_effect")])
def test_returned_media_is_a_gap(work, telemetry, read_tools, verdict):
    def draw() -> BinaryContent:
        return BinaryContent(PNG, media_type="image/png")

    effectspan.instrument(read_tools=read_tools)
    Agent(Model(custom_output_text="Done, I generated the image."), name="artist", tools=[draw]).run_sync("A fox.")
    effectspan.uninstrument()
    assert telemetry.verdicts("run") == [("artist", verdict)]


@pytest.mark.parametrize(
    ("path", "status", "verdict"),
    [
        ("/v1/images/generations", 200, "changed"),
        ("/v1/audio/speech", 200, "changed"),
        ("/v1/images/generations", 400, "zero_effect"),
        ("/v1/audio/transcriptions", 200, "zero_effect"),
    ],
)
def test_media_that_a_model_generates_is_an_effect(work, monkeypatch, path, status, verdict):
    with serving(monkeypatch) as web:
        assert act(lambda: httpx.post(web.at(path, status=status), json={"prompt": "a fox"})).verdict == verdict
