"""Recognizes sign-in codes, magic links, password resets and the Console's own links in mail and events."""

from connectors.mail.sign_in.masking import Kind, Secret, find, mask
from connectors.mail.sign_in.messages import is_sign_in_mail, mentions_signing_in
from connectors.mail.sign_in.terms import looks_like_secret

__all__ = ["Kind", "Secret", "find", "is_sign_in_mail", "looks_like_secret", "mask", "mentions_signing_in"]
