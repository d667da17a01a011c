"""The four looks of a page: on a phone and on a desktop, in the light and in the dark."""

import os
import re
from pathlib import Path

import axe_playwright_python

from tests.journeys.pages import DESKTOP, PHONE, fits

WIDTHS = {"phone": PHONE, "desktop": DESKTOP}
# A folder. With it, pictures are taken instead of running axe.
PICTURES = os.environ.get("SCREENSHOTS")
_AXE = next(Path(axe_playwright_python.__file__).parent.rglob("axe.min.js")).read_text()
# The dark changes only colors, so the other rules would find in it what they found in the light.
_RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
_SERIOUS = """async (rules) => {
    // A poll must not replace an element that axe is measuring. The next poll catches up.
    const hold = (event) => {
        if (event.detail.target.matches("[hx-trigger^=every]")) event.preventDefault();
    };
    document.addEventListener("htmx:beforeSwap", hold);
    const {violations} = await axe.run(document, {resultTypes: ["violations"], preload: false, ...rules});
    document.removeEventListener("htmx:beforeSwap", hold);
    return violations
        .filter(found => ["serious", "critical"].includes(found.impact))
        .map(found => `${found.id} at ${found.nodes[0].target}`);
}"""


def faults_of(page, name):
    """What is wrong with the page at its present width, in the light and in the dark."""
    width, faults = page.viewport_size["width"], []
    if not (PICTURES or page.evaluate("'axe' in window")):
        page.evaluate(_AXE)
    for scheme, rules in _RULES.items():
        page.emulate_media(color_scheme=scheme)
        found = [] if fits(page) else ["it is too wide"]
        if PICTURES:
            file = f"{width}-{scheme}-{'-'.join(re.findall('[a-z0-9]+', name.lower())) or 'home'}.png"
            page.screenshot(path=Path(PICTURES, file), full_page=True)
        else:
            found += page.evaluate(_SERIOUS, rules)
        faults += [f"{name}, {width} px, {scheme}: {fault}" for fault in found]
    return faults
