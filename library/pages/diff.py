"""A line diff whose cost is bounded. Past its budget it is less minimal, never wrong."""

from bisect import bisect_left
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

# difflib can be cubic, so it only gets small gaps between lines that both sides have exactly once.
_SMALL_GAP = 2500
_STEPS_PER_LINE, _FREE_STEPS = 4, 10_000


class Run(NamedTuple):
    """A range of lines on each side: either they are the same, or `old` is replaced by `new`."""

    same: bool
    old: range
    new: range


def _anchors(a: list[str], b: list[str], old: range, new: range) -> list[tuple[int, int]]:
    """Return the longest in-order sequence of index pairs for lines that occur exactly once on each side."""
    in_old, in_new = Counter(a[old.start : old.stop]), Counter(b[new.start : new.stop])
    places = {b[j]: j for j in new if in_new[b[j]] == 1}
    pairs = [(i, places[a[i]]) for i in old if a[i] in places and in_old[a[i]] == 1]
    tops: list[int] = []
    heights = []
    for _, j in pairs:
        heights.append(height := bisect_left(tops, j))
        tops[height : height + 1] = [j]
    chain: list[tuple[int, int]] = []
    for pair, height in zip(reversed(pairs), reversed(heights), strict=True):
        if height == len(tops) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]


def _shared_ends(a: list[str], b: list[str], old: range, new: range) -> tuple[int, int]:
    """Return how many lines the two ranges have in common at their start, and at their end."""
    most, head, tail = min(len(old), len(new)), 0, 0
    while head < most and a[old.start + head] == b[new.start + head]:
        head += 1
    while tail < most - head and a[old.stop - tail - 1] == b[new.stop - tail - 1]:
        tail += 1
    return head, tail


def _matches(a: list[str], b: list[str]) -> list[tuple[int, int, int]]:
    """Return the matching blocks in order, each as (index in a, index in b, number of lines)."""
    found: list[tuple[int, int, int]] = []
    gaps, steps = [(range(len(a)), range(len(b)))], _FREE_STEPS + _STEPS_PER_LINE * (len(a) + len(b))
    while gaps:
        old, new = gaps.pop()
        head, tail = _shared_ends(a, b, old, new)
        found += [(old.start, new.start, head), (old.stop - tail, new.stop - tail, tail)]
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        if (pairs := len(old) * len(new)) <= 1 or steps < 0:
            continue
        steps -= len(old) + len(new)
        if anchors := _anchors(a, b, old, new):
            found += [(i, j, 1) for i, j in anchors]
            edges = [(old.start - 1, new.start - 1), *anchors, (old.stop, new.stop)]
            for (i, j), (next_i, next_j) in pairwise(edges):
                if next_i > i + 1 and next_j > j + 1:
                    gaps.append((range(i + 1, next_i), range(j + 1, next_j)))
        elif pairs <= _SMALL_GAP:
            steps -= pairs * min(len(old), len(new))
            matcher = SequenceMatcher(None, a[old.start : old.stop], b[new.start : new.stop], autojunk=False)
            found += [(old.start + i, new.start + j, size) for i, j, size in matcher.get_matching_blocks()]
    return sorted(match for match in found if match[2])


def runs(a: list[str], b: list[str]) -> list[Run]:
    """Return the runs of equal and of changed lines that cover both sides, in order."""
    result: list[Run] = []
    at_old = at_new = 0
    for i, j, size in [*_matches(a, b), (len(a), len(b), 0)]:
        if (i, j) != (at_old, at_new):
            result.append(Run(False, range(at_old, i), range(at_new, j)))
        at_old, at_new = i + size, j + size
        if size:
            if result and result[-1].same:
                last = result.pop()
                i, j = last.old.start, last.new.start
            result.append(Run(True, range(i, at_old), range(j, at_new)))
    return result
