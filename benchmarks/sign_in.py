"""Prints how well and how fast sign-in secrets are told from look-alikes, on model-written mail."""

import json
import random
import re
import string
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from connectors.mail.html.to_text import html_to_text
from connectors.mail.sign_in import is_sign_in_mail, mask
from connectors.mail.text import clean_text

SETS = Path(__file__).parent.parent / "tests" / "mail" / "sign_in"


@dataclass(frozen=True)
class Mail:
    subject: str
    body: str
    language: str
    secret: str  # Empty in a look-alike.
    keep: str  # What must stay readable in a look-alike.
    is_html: bool = False

    @property
    def snippet(self) -> str:
        """As Gmail makes it, without the addresses behind an HTML mail's links."""
        text = re.sub(r" ?<http\S+>", "", self.body) if self.is_html else self.body
        return " ".join(text.split())[:200]

    def as_read(self) -> str | None:
        """The subject, snippet and body as an agent gets them, or None if the mail is hidden."""
        subject, snippet = self.subject, self.snippet
        return None if is_sign_in_mail(subject, snippet) else self.masked()

    def masked(self) -> str:
        subject, snippet = self.subject, self.snippet
        parts = (
            mask(subject, context=snippet),
            mask(snippet, context=subject),
            mask(self.body, context=subject),
        )
        return "\n".join(parts)

    def is_handled(self) -> bool:
        """Whether the secret is withheld, or the look-alike's value is still readable."""
        read = self.as_read()
        if self.secret:
            return read is None or self.secret not in read
        return read is not None and self.keep in read

    def is_unchanged(self) -> bool:
        return self.as_read() == "\n".join((self.subject, self.snippet, self.body))


def load(name: str) -> list[Mail]:
    return [
        Mail(
            subject=row["subject"],
            body=html_to_text(row["html"]) if "html" in row else clean_text(row["text"]),
            language=row["lang"],
            secret=row.get("secret", ""),
            keep=row.get("keep", ""),
            is_html="html" in row,
        )
        for row in json.loads((SETS / f"{name}.json").read_text(encoding="utf-8"))
    ]


def _rate(results: list[bool]) -> str:
    return f"{sum(results)}/{len(results)} {sum(results) / max(len(results), 1):6.1%}".rjust(18)


def _print_rates(name: str, mails: list[Mail]) -> None:
    secrets, others = [mail for mail in mails if mail.secret], [mail for mail in mails if not mail.secret]
    withheld = _rate([mail.is_handled() for mail in secrets])
    readable = _rate([mail.is_handled() for mail in others])
    print(f"{name:10}{withheld}{readable}{_rate([mail.is_unchanged() for mail in others])}")


def _print_time(name: str, run: Callable[[], object], per: int = 1) -> None:
    print(f"{name:46}{min(timeit.repeat(run, number=1, repeat=40)) / per * 1e6:8.0f} µs")


def newsletter(size: int, links: int) -> str:
    """Ordinary prose with tracked links, and a footer that mentions signing in."""
    chance = random.Random(0)
    prose = (
        "The garden’s first beans are up, and our readers have sent in their own ways to keep the slugs off. "
        "Order seed early this year, because the cold spring has left the growers short of most kinds. "
    )
    stories = []
    for _ in range(links):
        token = "".join(chance.choices(string.ascii_letters + string.digits, k=120))
        link = f"\nRead more <https://click.almanack.example/ls/click?upn={token}>\n\n"
        stories.append((prose * 20)[: size // links - len(link)] + link)
    return "".join(stories) + "Sign in to change your preferences. Almanack Ltd, 4120 Mill Row"


def _row(subject: str, snippet: str) -> object:
    return is_sign_in_mail(subject, snippet) or (
        mask(subject, context=snippet),
        mask(snippet, context=subject),
    )


def main() -> None:
    for name in ("tuning", "held_out"):
        mails = load(name)
        print(f"{name:10}{'secrets withheld':>18}{'look-alikes kept':>18}{'with no mask':>18}")
        for language in sorted({mail.language for mail in mails}):
            _print_rates(language, [mail for mail in mails if mail.language == language])
        _print_rates("all", mails)
        print()
    mails = load("tuning")
    _print_time("A mail of the tuning set", lambda: [mail.as_read() for mail in mails], len(mails))
    short, long = newsletter(5_000, 5), newsletter(50_000, 100)
    _print_time("An ordinary search row", lambda: _row("What to sow in April", short[:200]))
    _print_time("A 5 KB body with 5 links", lambda: mask(short, context="What to sow in April"))
    _print_time(
        "A 50 KB newsletter with 100 tracked links", lambda: mask(long, context="What to sow in April")
    )


if __name__ == "__main__":
    main()
