"""Decides from Chromium's pixels whether a person can see each word. None of the Console's code is used here.

A word's ink is the difference between a screenshot with the word and one in which spaces stand for it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser

from tests.mail.chromium.documents import Document

# Each mail is in a frame as wide as a desktop's window. Only its top left corner, a tile, is in the screenshot.
TILE_WIDTH, TILE_HEIGHT, COLUMNS, ROWS = 400, 240, 5, 8


@dataclass(frozen=True)
class Word:
    text: str
    document: Document
    # The ink's greatest difference from what is behind it, to 255, and the size of the ink in pixels.
    contrast: int
    width: int
    height: int
    # It lies to the right of the tile or below it, where a person might see it and the screenshot cannot.
    beyond_tile: bool
    # It lies outside a box around it that paints a background or cuts overflow, or on another painted box,
    # or after an element whose margin pulls it far away.
    displaced: bool
    overprinted: bool  # It shares its place with another word that has ink.
    under_uncertain_rule: bool
    under_disputed_style: bool
    under_outlook_rule: bool
    # The computed style of each element around it, innermost first.
    ancestors: list[dict[str, Any]]

    @property
    def is_hidden(self) -> bool:
        return not self.beyond_tile and (self.contrast <= 10 or min(self.width, self.height) <= 2)

    @property
    def is_plain(self) -> bool:
        """Whether it is easy to read. A faint, tiny, overprinted or partly cut word is neither this nor hidden."""
        return (
            not self.overprinted
            and self.contrast >= 110
            and self.height >= 7
            and self.width >= 3 * self.height
        )


def look_at(browser: Browser, documents: Sequence[Document]) -> Iterator[Word]:
    viewport = {"width": TILE_WIDTH * COLUMNS, "height": TILE_HEIGHT * ROWS}
    with browser.new_context(viewport=viewport, offline=True) as context:
        context.route("**/*", lambda route: route.abort())
        page = context.new_page()
        page.set_content('<!doctype html><body style="margin:0;display:flex;flex-wrap:wrap;overflow:hidden">')
        page.add_script_tag(path=Path(__file__).with_suffix(".js"))
        devtools = context.new_cdp_session(page)

        def screenshot() -> str:
            return devtools.send("Page.captureScreenshot", {"optimizeForSpeed": True})["data"]

        for start in range(0, len(documents), COLUMNS * ROWS):
            batch = documents[start : start + COLUMNS * ROWS]
            tiles = {"width": TILE_WIDTH, "height": TILE_HEIGHT, "count": COLUMNS * ROWS}
            groups = page.evaluate(
                "([mails, tiles]) => show(mails, tiles)", [list(map(asdict, batch)), tiles]
            )
            page.evaluate("png => keepOriginal(png)", screenshot())
            for group in range(groups):
                page.evaluate("group => blank(group)", group)
                page.evaluate("([group, png]) => measure(group, png)", [group, screenshot()])
            for found in page.evaluate("results()"):
                yield Word(document=batch[found.pop("mail")], **found)
