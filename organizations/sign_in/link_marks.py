"""What makes the Console's emailed links recognizable, so that they can be hidden from agents."""

# The letters of a key. No language has long runs of these. With no digit or sign among them, a key is one
# word to a search, and a URL encoder leaves it as it is.
LETTERS = "bjkqvwxz"
# What the mails say before and after a link. A mail filter may replace the link with one of its own.
BEFORE_LINK = "Keep this Console link to yourself"
AFTER_LINK = "It works for the next"
