"""Recognizes sign-in codes, magic links, password resets and the Console's own links in mail and events.

`cues` finds the phrases of `vocabulary` in a text. `codes` and `links` find what could be a secret and describe
each with signals, which `signals` weighs. `masking` replaces the secrets, and `messages` judges a whole mail.
"""

from connectors.mail.sign_in.masking import Kind, Scanner, Secret, find, mask
from connectors.mail.sign_in.search_terms import looks_like_secret
from connectors.mail.sign_in.whole_mail import is_sign_in_mail

__all__ = ["Kind", "Scanner", "Secret", "find", "is_sign_in_mail", "looks_like_secret", "mask"]
