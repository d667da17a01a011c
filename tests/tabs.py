"""A form left open in a browser tab, to be sent later exactly as a browser would send it."""

from html.parser import HTMLParser
from urllib.parse import urljoin


class _Forms(HTMLParser):
    """Each form of a page: its action, the names of its controls, and the values that it would send."""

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
    """The first form that has a control named `having`, on a page given by its path or as a response."""

    def __init__(self, browser, page, *, having):
        page = browser.get(page) if isinstance(page, str) else page
        action, self.values = next(
            (action, values) for action, names, values in _Forms(page.text).forms if having in names
        )
        self.browser, self.url = browser, urljoin(page.url, action)

    def save(self, changes=(), **more):
        """Send the form with these changes. None clears a checkbox."""
        return self.browser.submit(self.url, self.values | dict(changes) | more)
