"""Works out which text of an HTML mail a person would see.

`document` parses the HTML and matches its style sheets, with the `css_*` modules. `appearance` and `boxes` judge
each element, and `walk` visits the visible ones for `to_text` (received mail) and `outgoing` (mail to send).
Nothing is laid out, so where a style's effect is in doubt, it is taken to hide text.
"""
