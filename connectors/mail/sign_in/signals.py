"""Signals are named facts about a candidate, such as "shape:six digits" or "beside:enter".

Each has a weight in `weights.json`, and a candidate is a secret if its signals' weights add up to more than
zero. So every verdict can be explained by listing them. `make fit-sign-in` fits the weights to sample mail.
"""

import json
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path

from connectors.mail.sign_in.cues import Cues, Span
from connectors.mail.sign_in.meanings import ACTION, HARMLESS, MEANING_NAMES, OTHER_TOPICS, SECRET, TO_SIGN_IN

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# How far from a candidate a cue still counts.
NEAR_BEFORE, NEAR_AFTER = 600, 300
# A snippet of more characters than this was probably cut from a longer text.
FULL_SNIPPET = 150


@cache
def weights() -> dict[str, dict[str, float]]:
    """Return the weight of each signal, in a table each for codes, links and whole mails."""
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))


def score(table: str, signals: Iterable[str]) -> float:
    """Add up the signals' weights in the table "code", "link" or "mail". A higher sum speaks for a secret."""
    known = weights()[table]
    return known["start"] + sum(known.get(signal, 0) for signal in signals)


@lru_cache(maxsize=4096)
def _names(place: str, meanings: int) -> tuple[str, ...]:
    return tuple(f"{place}:{name}" for bit, name in MEANING_NAMES.items() if meanings & bit)


def of_meanings(**meanings_by_place: int) -> list[str]:
    """Return one signal for each meaning in each place, such as "title:secret"."""
    return [name for place, meanings in meanings_by_place.items() for name in _names(place, meanings)]


def of_facts(place: str, facts: Mapping[str, object]) -> list[str]:
    """Return one signal for each fact that holds, such as "shape:long"."""
    return [f"{place}:{name}" for name, holds in facts.items() if holds]


def of_surroundings(span: Span, cues: Cues) -> list[str]:
    """Return the signals from the cues beside the candidate, just after it, in the title, and in the text near it."""
    start, end = span
    # Another topic far from the candidate says little, but a word about signing in still does.
    near = cues.meanings(start - NEAR_BEFORE, end + NEAR_AFTER) & ~HARMLESS
    near |= cues.meanings(start - 200, end + 120) | cues.context
    return of_meanings(
        beside=cues.meanings(start - 110, end + 70),
        after=cues.meanings(end, end + 30),
        title=cues.context,
        near=near,
        # Words about signing in count for more when no other topic is named, such as a meeting or a parcel.
        no_other_topic=0 if near & OTHER_TOPICS else near & ~HARMLESS,
        # Another topic counts for more when nothing speaks clearly of a secret.
        no_clear_cue=0 if near & (SECRET | ACTION | TO_SIGN_IN) else near & HARMLESS,
    )
