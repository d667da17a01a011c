"""What a browser would send for each button of each form on a page."""

from html.parser import HTMLParser
from urllib.parse import urljoin


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found, self.select = [], None
        self.fields, self.buttons = {}, []

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, value = given.get("name"), given.get("value") or ""
        if tag == "form":
            self.fields, self.buttons = {}, []
            self.found.append((given, self.fields, self.buttons))
        elif tag == "button":
            self.buttons.append((given.get("formaction"), {name: value} if name else {}))
        elif tag == "select":
            self.select = name
        elif tag == "option" and (self.select not in self.fields or "selected" in given):
            self.fields[self.select] = value
        elif given.get("type") in {"checkbox", "radio"}:
            if "checked" in given:
                self.fields[name] = value or "on"
        elif tag in {"input", "textarea"} and name:
            self.fields[name] = value


def forms_in(html, url):
    """Each as a method, an address, its fields, and what its button adds."""
    parser = _Forms()
    parser.feed(html)
    for form, fields, buttons in parser.found:
        fields.pop("csrfmiddlewaretoken", None)
        for action, pressed in buttons or [(None, {})]:
            yield (
                form.get("method", "get").upper(),
                urljoin(url, action or form.get("action")),
                fields,
                pressed,
            )
