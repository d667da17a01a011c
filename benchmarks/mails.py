"""Invented mail of a chosen size."""

from email.message import EmailMessage

from demo.sample import JONAS, MIA

SENTENCE = "Before we sign, can we add fifteen seats in June at the same price?"
HEADLINE = "Product Weekly"

_STYLE = "<style>.story td { padding: 8px } .story h2 { color: #245 } .preview { display: none }</style>"
_STORY = """<table class="story" width="600" cellpadding="0" style="border:0;background:#ffffff"><tr>
<td><img src="https://news.example/{n}.png" width="120" alt="Picture {n}"></td>
<td style="font-family:Arial,sans-serif;font-size:14px;line-height:20px;color:#333333">
<span class="preview">Preview {n}</span><h2>Story {n}</h2>
<p>Ship on a Tuesday, <b>write the rollback first</b> &amp; tell support early. A calm launch is planned
backwards from the day on which nobody needs to be woken up.</p>
<a href="https://news.example/stories/{n}?utm_source=mail" style="color:#0645ad">Read story {n}</a>
</td></tr></table>
"""


def _mail(subject: str) -> EmailMessage:
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = JONAS, MIA, subject
    return mail


def letter(subject: str) -> EmailMessage:
    """Return a mail with about 2 kB of text and the same as HTML, as mail programs send it."""
    mail = _mail(subject)
    mail.set_content(f"{SENTENCE}\n" * 27)
    mail.add_alternative(f"<div>{SENTENCE}</div>\n" * 27, subtype="html")
    return mail


def newsletter(size: int) -> EmailMessage:
    stories = "".join(_STORY.format(n=n) for n in range(size // len(_STORY.format(n=1000)) + 1))
    mail = _mail(HEADLINE)
    mail.set_content(f"<html><head>{_STYLE}</head><body><h1>{HEADLINE}</h1>{stories}</body></html>", "html")
    return mail
