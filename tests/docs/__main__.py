"""Writes the generated pages. `make docs` runs this."""

from tests.docs import reference, settings_page

for generated in (reference, settings_page):
    generated.PAGE.write_text(generated.render(), encoding="utf-8")
