import time

import click
import pytest

from effectspan.alerts.schedule import Interval, parse_schedule
from effectspan.cli.selection import moment
from effectspan.declarations import config
from effectspan.model.errors import InputError


def timeout_of(tmp_path, text):
    (tmp_path / "effectspan.toml").write_text(f'[jobs.report]\ntimeout = "{text}"\n')
    return config.load(tmp_path / "effectspan.toml").jobs["report"].timeout


@pytest.mark.parametrize(
    ("text", "seconds"), [("90m", 5400), ("1w", 604800), ("1h 30min", 5400), (" 1.5 Days", 129600)]
)
def test_settings_schedules_and_ages_take_the_same_durations(tmp_path, monkeypatch, text, seconds):
    monkeypatch.setattr(time, "time_ns", lambda: 0)
    assert timeout_of(tmp_path, text) == seconds
    assert parse_schedule(text) == Interval(seconds)
    assert moment(None, None, text) == -seconds * 10**9


@pytest.mark.parametrize("text", ["3 months", "h", "-1h"])
def test_other_text_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="a duration such as"):
        timeout_of(tmp_path, text)


def test_an_age_that_may_mean_months_is_refused():
    with pytest.raises(click.BadParameter):
        moment(None, None, "6M")
