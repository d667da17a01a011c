"""The limits on the size and complexity of mail, each set above real use."""

# Outgoing mail: beyond these it is refused.
MAX_RECIPIENTS = 500  # Gmail's own limit for one message.
MAX_NAME_CHARS = 200
MAX_SUBJECT_CHARS = 2_000
MAX_BODY_CHARS = 1_000_000  # The text and the HTML, each.
MAX_MESSAGE_ID_CHARS = 900  # An id cannot be folded, and a header line holds 998 characters.
MAX_REFERENCES = 50

# Lists of addresses, typed or received.
MAX_HEADER_CHARS = 250_000
MAX_RULES = 5_000

# Received mail: beyond these the text says what was not read.
MAX_MIME_DEPTH = 50
MAX_MIME_PARTS = 2_000
MAX_BODY_FETCHES = 10
MAX_INCOMING_BYTES = 40_000_000  # All the body parts of one message together.
MAX_HTML_CHARS = 40_000_000
MAX_HTML_DEPTH = 500  # The parser flattens a tree at 512, which would lift text out of what hides it.
MAX_HTML_NODES = 2_000_000
MAX_CSS_CHARS = 4_000_000
MAX_CSS_DECLARATIONS = 20_000  # For one element.
MAX_LINK_CHARS = 4_000

# Some markup and selectors cost far more than their size suggests, so processor time is capped too.
# A real newsletter takes about a tenth of this.
HTML_BASE_SECONDS = 2.0
HTML_SECONDS_PER_MILLION_CHARS = 0.75


class TooComplex(ValueError):
    """HTML is beyond one of these limits. The message is a clause that says which, to follow "because"."""
