import pytest

from effectspan.claims import stdout
from effectspan.parsing import charsets

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("charset", UNICODE)
@pytest.mark.parametrize("text", ["ok", "\x1b[32m....\x1b[0m", "Größe ✓ 完了"])
def test_unicode_is_read_however_short_and_wherever_it_is_cut(text, charset):
    assert charsets.decode(text.encode(charset)) == text
    assert charsets.decode(f"{text}✓".encode(charset)[:-1]) == f"{text}\ufffd"


@pytest.mark.parametrize("charset", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("task", ["a", "café", "Größe – 12 €"])  # noqa: RUF001
def test_a_spreadsheet_may_also_be_in_windows_1252(task, charset):
    text = f"task;success\r\n{task};1\r\n"
    assert charsets.decode_spreadsheet(text.encode(charset)).removeprefix("\ufeff") == text


@pytest.mark.parametrize("charset", UNICODE)
def test_the_end_of_long_output_is_read_in_the_charset_of_its_start(monkeypatch, charset):
    monkeypatch.setattr(stdout, "KEPT_BYTES", 201)
    output = stdout.FinalOutput()
    output.feed(("working\n" * 100 + "I saved the café's menu.\n").encode(charset))
    assert output.result().message.endswith("I saved the café's menu.")
