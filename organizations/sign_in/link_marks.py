"""The marks by which the mail filter recognizes the Console's emailed links and hides them from agents.

`connectors.mail` imports this module, so it must not import Django.
"""

# Keys are spelled in these letters, of which no language has long runs. With no digit or sign among them,
# a key is one word to a mail search, and a URL encoder leaves it as it is.
LETTERS = "bjkqvwxz"
# Our mails put these words around a link, so it is still found after a mail gateway has rewritten its URL.
BEFORE_LINK = "Keep this Console link to yourself"
AFTER_LINK = "It works for the next"
