"""Recognizes sign-in codes, magic links, password resets and the Console's own links in mail and events.

A cue is a phrase of `vocabulary` that `cues` found in a text, with its `meanings`. `codes` and `links` find
candidates for a secret near cues and describe each with signals, which `signals` weighs. `masking` replaces the
secrets, `whole_mail` decides whether to hide a mail altogether, and `search_terms` spots a search that guesses at
one.
"""

from connectors.mail.sign_in.masking import Kind, Scanner, Secret, find, mask
from connectors.mail.sign_in.search_terms import looks_like_secret
from connectors.mail.sign_in.whole_mail import is_sign_in_mail

__all__ = ["Kind", "Scanner", "Secret", "find", "is_sign_in_mail", "looks_like_secret", "mask"]
