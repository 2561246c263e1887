"""Builds the claim reader's n-gram model from the messages in ../shared/data. The same data gives the same weights.

Run: python -m tests.benchmarks.claims_model
"""

import math
import random
import zlib
from array import array
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from effectspan.claims import ngrams
from effectspan.claims.cleaning import split_blocks, user_facing_text
from effectspan.claims.outline import outline_of
from tests.support import claims_data

EPOCHS = 12
RATE = 1.0
DECAY = 0.002
GUESSED_LABEL = 0.5  # of a labelled message's weight
FEWEST_MESSAGES = 3  # in which a feature must occur, so that no weight stands for one message's words


@dataclass(frozen=True)
class Example:
    source: str
    buckets: list[int]
    reports_work: bool
    weight: float


def examples_of(messages):
    examples = []
    for message in messages:
        if message.language != "en" or message.claim == "in_progress" or (message.claim or message.wrote) is None:
            continue
        outline = outline_of(split_blocks(user_facing_text(message.text)).prose)
        label, weight = (message.claim == "done", 1) if message.claim else (message.wrote, GUESSED_LABEL)
        examples.append(Example(message.source, ngrams.features(outline), label, weight))
    return examples


def train(examples):
    """Logistic regression by stochastic gradient descent."""
    counts = Counter(bucket for example in examples for bucket in example.buckets)
    rows = [(each, [b for b in each.buckets if counts[b] >= FEWEST_MESSAGES]) for each in examples]
    weights, generator = [0.0] * ngrams.BUCKETS, random.Random(0)
    for epoch in range(EPOCHS):
        generator.shuffle(rows)
        rate = RATE * (1 - epoch / EPOCHS)
        for example, buckets in rows:
            scale = ngrams.scale(example.buckets)
            chance = 1 / (1 + math.exp(-scale * sum(weights[bucket] for bucket in buckets)))
            step, kept = rate * example.weight * (example.reports_work - chance) * scale, 1 - rate * DECAY
            for bucket in buckets:
                weights[bucket] = weights[bucket] * kept + step
    return ngrams.Model(array("b", (max(-127, min(127, round(weight / ngrams.UNIT))) for weight in weights)))


def main():
    examples = examples_of(claims_data.labelled() + claims_data.for_training_only())
    path = Path(ngrams.__file__).with_name(ngrams.FILE_NAME)
    size = path.write_bytes(zlib.compress(bytes(train(examples).weights), 9))
    print(f"Wrote {size} bytes to {path}, from {len(examples)} messages.")


if __name__ == "__main__":
    main()
