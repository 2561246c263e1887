"""How often a run with no effect would be flagged, for each kind of final message in ../shared/data.

Each source is read with an n-gram model that was trained without it.

Run: python -m tests.benchmarks.claims_accuracy
"""

from collections import Counter, defaultdict

from effectspan.claims import ngrams
from effectspan.claims.reader import read_message
from effectspan.model.verdict import is_owed
from tests.benchmarks.claims_model import examples_of, train
from tests.support import claims_data


def outcome(message, model=None):
    """What becomes of a run with no effect and nothing declared."""
    reading = read_message(message.text, model)
    if reading.ending or reading.is_unread:
        return "ending" if reading.ending else "unknown"
    return "flagged" if is_owed(None, reading.status, "message") else "cleared"


def outcomes(messages, model_for):
    """Counts by language and label."""
    counts = defaultdict(Counter)
    for message in messages:
        label = message.claim if message.claim in ("done", "in_progress") else "other"
        counts[message.language, label][outcome(message, model_for(message.source))] += 1
    return counts


def show(title, counts):
    print(title)
    for (language, label), seen in sorted(counts.items()):
        shares = ", ".join(f"{name} {count} ({count / seen.total():.1%})" for name, count in sorted(seen.items()))
        print(f"  {language} {label:11} of {seen.total():3}: {shares}")


def main():
    messages = claims_data.labelled()
    examples = examples_of(messages + claims_data.for_training_only())
    sources = {message.source for message in messages}
    models = {source: train([each for each in examples if each.source != source]) for source in sources}
    show("Leaving out one source at a time", outcomes(messages, models.get))
    silent = ngrams.Model(bytes(ngrams.BUCKETS))
    show("The rules alone", outcomes([each for each in messages if each.language == "en"], lambda source: silent))


if __name__ == "__main__":
    main()
