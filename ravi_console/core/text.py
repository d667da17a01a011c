from typing import Annotated

from pydantic import AfterValidator


def label(text: str, limit: int = 120) -> str:
    """A name that someone typed or a machine reported, as one printable line."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[: limit * 4]).split())[:limit]


Label = Annotated[str, AfterValidator(lambda text: label(text))]
