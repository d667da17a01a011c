"""Writes the generated pages. `make docs` runs this."""

from tests.docs import commands_page, settings_page

for generated in (commands_page, settings_page):
    generated.PAGE.write_text(generated.render(), encoding="utf-8")
