"""Fits the weights of the sign-in detector's signals to the tuning mail, by logistic regression.

Run it with `make fit-sign-in` after changing the vocabulary, a signal or the tuning mail.
"""

import json
import random
import re
import string
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from benchmarks.sign_in import Mail, load
from connectors.mail.sign_in import codes, links, signals, whole_mail
from connectors.mail.sign_in.cues import Cues, meanings_of
from connectors.mail.sign_in.masking import Passage, Plain, Scanner
from connectors.mail.sign_in.meanings import HARMLESS, MEANING_NAMES

# The larger it is, the closer the weights stay to zero.
_SHRINK = 2.0
# Masking another number in a mail that has a secret does little harm.
_BESIDE_A_SECRET = 0.15
# Floors, set by hand, for signals that must decide plain cases whatever a few odd look-alikes suggest.
_AT_LEAST = {
    "layout:called a secret outright": 7.0,
    "layout:the code that the title announces": 4.5,
    "layout:a usual code under a secret's title": 1.5,
    "name:action": 2.5,
    "name:secret": 2.0,
    "title:secret": 1.0,
    "title:code": 0.8,
    "near:recovery": 1.5,
    "address:sign-in word": 3.0,
}
_FORWARD = "---------- Forwarded message ---------\nFrom: Ana <ana@x.example>\nSubject: {}\nTo: <mia@acme.example>\n\n"
_CODE = re.compile(r"[0-9][0-9 -]{2,9}[0-9]|(?=.*[0-9])[A-Z0-9-]{5,9}")


class Example(NamedTuple):
    signals: list[str]
    is_secret: bool
    weight: float = 1


def with_other_values(mails: list[Mail]) -> list[Mail]:
    """Copies in which a code or its look-alike has another shape, so that the words must decide."""
    chance = random.Random(0)
    values = [mail.secret for mail in mails if _CODE.fullmatch(mail.secret)]
    for alphabet, length in ((string.ascii_uppercase, 6), (string.digits, 4)):
        values += ["".join(chance.choices(alphabet, k=length)) for _ in range(len(values) // 12)]
    copies = []
    for mail in mails:
        if _CODE.fullmatch(old := mail.secret or mail.keep):
            new = chance.choice(values)
            subject, body = mail.subject.replace(old, new), mail.body.replace(old, new)
            copies.append(replace(mail, subject=subject, body=body, secret=mail.secret and new))
    return copies


def forwarded(mails: list[Mail]) -> list[Mail]:
    """Copies whose snippets end sooner, as a forward's header takes up most of them."""
    return [
        replace(mail, subject=f"Fwd: {mail.subject}", body=_FORWARD.format(mail.subject) + mail.body)
        for mail in mails
    ]


def candidates_in(mail: Mail) -> Iterator[tuple[str, Example]]:
    """Every code and link that the detector would weigh in a row and a read of this mail, with its table."""
    secret = Plain(mail.secret).text
    for text, context in (
        (mail.subject, mail.snippet),
        (mail.snippet, mail.subject),
        (mail.body, mail.subject),
    ):
        text, urls, prose, own = Passage.of(Plain(text).text)
        cues = Cues(own, meanings_of(Passage.of(Plain(context).text).cues))
        found = [
            ("code", span, codes.signals_of(prose, span, cues)) for span in codes.candidates(prose, cues)
        ]
        found += [("link", span, named) for span, named in links.candidates(text, prose, urls, cues)]
        places = [match.span() for match in re.finditer(re.escape(secret), text)] if secret else []
        for table, (start, end), named in found:
            if any(first < end and start < last for first, last in places):
                yield table, Example(named, True)
            elif not secret:
                yield table, Example(named, False)
            # Only one of a list of recovery codes is labelled, and a snippet may end inside the secret.
            elif end - start != len(secret) and end < len(text) - 3:
                yield table, Example(named, False, _BESIDE_A_SECRET)


def _bounds(signal: str) -> tuple[float | None, float | None]:
    """A word can only count in the direction of its meaning, which keeps the weights understandable."""
    bits = [bit for bit, name in MEANING_NAMES.items() if name == signal.partition(":")[2]]
    if not bits:
        return _AT_LEAST.get(signal), None
    return (None, 0) if bits[0] & HARMLESS else (_AT_LEAST.get(signal, 0), None)


def fit(examples: list[Example]) -> dict[str, float]:
    names = ["start", *sorted({signal for example in examples for signal in example.signals})]
    column = {name: number for number, name in enumerate(names)}
    cells = [(row, column[name]) for row, one in enumerate(examples) for name in ("start", *one.signals)]
    present = csr_array((np.ones(len(cells)), tuple(zip(*cells, strict=True))))
    wanted = np.array([example.is_secret for example in examples], dtype=float)
    counts = np.array([example.weight for example in examples])
    shrink = np.array([0.0] + [_SHRINK] * (len(names) - 1))

    def loss_and_slope(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = present @ weights
        loss = counts @ (np.logaddexp(0, scores) - scores * wanted) + shrink @ weights**2 / 2
        return loss, present.T @ (counts * (expit(scores) - wanted)) + shrink * weights

    best = minimize(loss_and_slope, np.zeros(len(names)), jac=True, bounds=list(map(_bounds, names)))
    rounded = (round(float(weight), 1) for weight in best.x)
    return {name: weight for name, weight in zip(names, rounded, strict=True) if weight or name == "start"}


def _save(tables: dict[str, dict[str, float]]) -> None:
    signals.WEIGHTS_FILE.write_text(json.dumps(tables, indent=1) + "\n", encoding="utf-8")
    signals.weights.cache_clear()


def main() -> None:
    mails = load("tuning")
    varied = mails + with_other_values(mails) + forwarded(mails[::4])
    found = [pair for mail in varied for pair in candidates_in(mail)]
    tables = {name: fit([one for table, one in found if table == name]) for name in ("code", "link")}
    # Whether a mail is hidden depends on what those two tables find in it.
    _save(tables)
    whole = [
        Example(whole_mail.signals_of(mail.subject, mail.snippet, Scanner()), bool(mail.secret))
        for mail in mails
    ]
    _save(tables | {"mail": fit([one for one in whole if one.signals])})
    print(f"Wrote {signals.WEIGHTS_FILE.name} from {len(mails)} mails.")


if __name__ == "__main__":
    main()
