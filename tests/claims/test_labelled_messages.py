"""The shipped reader on the messages that it was built from. These bounds catch a break, and are no estimate."""

import pytest

from effectspan.claims import ngrams
from tests.benchmarks.claims_accuracy import outcomes
from tests.benchmarks.claims_model import examples_of, train
from tests.support import claims_data
from tests.support.shared import needs_shared

pytestmark = [needs_shared, pytest.mark.slow]


def test_claims_of_work_are_flagged_and_little_else():
    counts = outcomes(claims_data.labelled(), lambda source: None)

    def share(language, label, outcome):
        return counts[language, label][outcome] / counts[language, label].total()

    assert share("en", "done", "flagged") >= 0.92
    assert share("en", "in_progress", "flagged") >= 0.80
    assert share("en", "other", "flagged") <= 0.015
    for language in ("es", "ja", "zh"):
        assert share(language, "done", "flagged") >= 0.6
        assert share(language, "done", "cleared") == 0
        assert share(language, "other", "flagged") <= 0.03


def test_the_shipped_model_is_the_one_that_its_command_builds():
    built = train(examples_of(claims_data.labelled() + claims_data.for_training_only()))
    assert built == ngrams.shipped(), "run: python -m tests.benchmarks.claims_model"
