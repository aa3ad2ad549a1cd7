"""Batches for the example service, and their right results, computed independently of its code."""

import math
import random

VOCABULARY = 4096
CLASSES = 16
TOLERANCE = 1e-4
WEIGHTS = [
    [((token * 31 + label * 17 + token * label * 7) % 127 - 63) / 64 for label in range(CLASSES)]
    for token in range(VOCABULARY)
]

Batch = list[list[int]]


def random_batch(rng: random.Random) -> Batch:
    return [
        [rng.randrange(VOCABULARY) for _ in range(rng.randint(1, 24))]
        for _ in range(rng.randint(1, 16))
    ]


def poisoned_batch(rng: random.Random) -> Batch:
    return [*random_batch(rng), [VOCABULARY]]


def as_line(batch: Batch) -> str:
    return ", ".join(" ".join(map(str, document)) for document in batch)


def classify(document: list[int]) -> tuple[int, float]:
    scores = [sum(column) for column in zip(*(WEIGHTS[token] for token in document), strict=True)]
    best = max(scores)
    return scores.index(best), 1 / sum(math.exp(score - best) for score in scores)


def is_right(batch: Batch, result: str) -> bool:
    try:
        return all(
            int(given.split(":")[0]) == label
            and abs(float(given.split(":")[1]) - probability) <= TOLERANCE
            for given, (label, probability) in zip(
                result.split(), map(classify, batch), strict=True
            )
        )
    except (ValueError, IndexError):
        return False
