from effectspan.parsing.json_text import parsed
from effectspan.parsing.patterns import any_of, without_terminal_codes


def test_a_phrase_starts_a_word_unless_it_may_be_anywhere():
    assert not any_of("done").search("undone")
    assert any_of("done", anywhere=True).search("undone")


def test_colours_titles_and_cursor_moves_are_dropped():
    assert without_terminal_codes("\x1b]0;title\x07\x1b7\x1b[1;32m3 passed\x1b(B\x1b[m") == "3 passed"


def test_json_is_read_from_text_or_from_bytes_with_a_mark():
    assert [parsed(each) for each in ("[1]", b"\xef\xbb\xbf[1]", "[1", "[" * 5000)] == [[1], [1], None, None]
