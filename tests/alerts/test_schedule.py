import pytest

from effectspan.alerts.schedule import Interval, parse_schedule
from effectspan.model.errors import InputError


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("24h", 86400),
        (" 24H ", 86400),
        ("1h30m", 5400),
        ("1.5 hours", 5400),
        ("1d 12h", 129600),
        ("every 15\u00a0Minutes", 900),
        ("@every 90s", 90),
        ("2w", 1209600),
    ],
)
def test_intervals(text, seconds):
    assert parse_schedule(text) == Interval(seconds)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("@daily", "0 0 * * *"),
        ("0\t9  * * MON-FRI\n", "0 9 * * 1,2,3,4,5"),
        ("0 0 * * 7", "0 0 * * 0"),
        ("0 0 * * wed", "0 0 * * 3"),
        ("0 0 1 mar,jul *", "0 0 1 3,7 *"),
        ("5-5 03-3 * * sat-sat", "5 3 * * 6"),
        ("1-10 1-11 * * *", "1,2,3,4,5,6,7,8,9,10 1,2-11 * * *"),
    ],
)
def test_spellings_of_one_cron_expression(text, same):
    assert parse_schedule(text) == parse_schedule(same)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "five fields"),
        ("24", "five fields"),
        ("-1h", "five fields"),
        ("nightly", "five fields"),
        ("@reboot", "five fields"),
        ("0 0 2 * * *", "five fields"),
        ("61 * * * *", "five fields"),
        ("*/0 * * * *", "five fields"),
        ("0 0 30 2 *", "never comes"),
        ("H 2 * * *", "only the scheduler knows"),
        ("R 2 * * *", "only the scheduler knows"),
        ("0 2 15W * *", "only the scheduler knows"),
        ("1M", "minutes or months"),
        ("1 month", "the units are"),
        ("0s", "from a second"),
        ("9" * 400 + "d", "from a second"),
        ("1h" * 1000, "longer than 512"),
    ],
)
def test_what_cannot_be_used_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_schedule(text)


@pytest.mark.parametrize(
    ("text", "minutes"), [("@daily", 60), ("* * * * *", 1), ("*/10 9 * * *", 10), ("2,30,58 * * * *", 4)]
)
def test_the_shortest_gap_of_a_cron_expression(text, minutes):
    assert parse_schedule(text).shortest_gap == 60 * minutes
