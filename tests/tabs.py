"""`Tab`: a form left open in a browser tab and submitted later, for tests of forms that have gone stale."""

from html.parser import HTMLParser
from urllib.parse import urljoin


class _Forms(HTMLParser):
    """Collects each form of a page as (action, names of its controls, values that a browser would send)."""

    def __init__(self, text):
        super().__init__()
        self.forms, self._select, self._textarea = [], None, None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.forms.append((attributes.get("action", ""), set(), {}))
        if not self.forms:
            return
        _, names, values = self.forms[-1]
        name, enabled = attributes.get("name"), "disabled" not in attributes
        names.add(name)
        if tag == "select":
            self._select = name if enabled else None
        elif tag == "option" and self._select and ("selected" in attributes or self._select not in values):
            # A browser sends nothing for a menu whose selected option is disabled.
            values[self._select] = attributes.get("value", "") if enabled else None
        elif tag == "textarea" and enabled:
            self._textarea, values[name] = name, ""
        elif tag == "input" and name and enabled:
            if attributes.get("type") not in {"checkbox", "radio"}:
                values[name] = attributes.get("value", "")
            elif "checked" in attributes:
                values[name] = attributes.get("value", "on")

    def handle_data(self, data):
        if self._textarea:
            self.forms[-1][2][self._textarea] += data

    def handle_endtag(self, tag):
        if tag == "textarea":
            self._textarea = None


class Tab:
    """The first form on a page that has a control named `having`. `page` is a path or a response."""

    def __init__(self, browser, page, *, having):
        page = browser.get(page) if isinstance(page, str) else page
        action, self.values = next(
            (action, values) for action, names, values in _Forms(page.text).forms if having in names
        )
        self.browser, self.url = browser, urljoin(page.url, action)

    def save(self, changes=(), **more):
        """Submit the form with these changes, and return the response. None clears a checkbox."""
        return self.browser.submit(self.url, self.values | dict(changes) | more)
