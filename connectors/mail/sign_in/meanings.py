"""What a phrase can mean to the detector. `vocabulary` lists the phrases that have each meaning."""

# A cue has one or more of these meanings. They are plain bits because enum flags are too slow here.
SECRET = 1 << 0  # Names a sign-in secret: "verification code".
CODE = 1 << 1  # Names something that may be one: "code", "PIN".
PASSWORD = 1 << 2  # Names a value that can have any shape.
RECOVERY = 1 << 3  # Names a list of codes.
ACTION = 1 << 4  # What a secret is sent for: "reset your password".
SIGN_IN = 1 << 5  # Signing in, which much ordinary mail mentions too.
CONFIRM = 1 << 6  # Confirming anything at all.
ENTER = 1 << 7  # Tells the reader to type something.
OPEN = 1 << 8  # Tells the reader to open a link.
KEEP_PRIVATE = 1 << 9  # "Do not share it."
SHORT_LIVED = 1 << 10  # "It expires in 10 minutes."
NOT_YOU = 1 << 11  # "If you did not ask for this."
OTHER_LABEL = 1 << 12  # Names a harmless value: "order number".
OTHER_THING = 1 << 13  # Names a harmless value that follows it directly: "order".
OTHER_USE = 1 << 14  # Something else that has codes: a meeting, a door, a discount.
OTHER_LINK = 1 << 15  # Names a harmless link: "unsubscribe".
OTHER_CONTENT = 1 << 16  # Something else that a link with a token leads to: a document, an invoice.
LONG_LIVED = 1 << 17  # "Days", which few sign-in links last.
REPORT = 1 << 18  # Says that something is already done: "was changed".
ALERT = 1 << 19  # Announces a warning: "new sign-in".
DISCUSSION = 1 << 20  # Shows that signing in is only the topic: "how to", "not working".
SINGLE_USE = 1 << 21  # "It works only once."
ACCOUNT = 1 << 22  # What a sign-in mail asks to confirm. Beside CONFIRM, it makes an ACTION.
RENEW = 1 << 23  # What is done to a password. Beside PASSWORD, it makes an ACTION.
OTHER_PURPOSE = 1 << 24  # Says that a code is used elsewhere: "show it at the counter", "at checkout".
REQUESTED = 1 << 25  # "We received a request."
NEVER_ASKED = 1 << 26  # "We never ask for your code", which the footers of ordinary mail say too.
MARKER = 1 << 27  # Stands where a secret was already masked.
SCREEN = 1 << 28  # Where a code is typed: "the page", "the app".
PAYMENT = 1 << 29  # What a bank's code approves.
FAULT = 1 << 30  # Software and its failures, which have codes and talk of signing in.
TO_SIGN_IN = 1 << 31  # Gives signing in as the purpose: "to log in".
LIKELY_CODE = 1 << 32  # Names something that is often a secret: "access code".
PERSONAL = 1 << 33  # Shows that a person wrote it: "I", "could you".
MEANING_NAMES = {bit: name.lower() for name, bit in globals().items() if name.isupper() and type(bit) is int}

WARNINGS = KEEP_PRIVATE | SHORT_LIVED | NOT_YOU
# These speak against a secret, and all the others for one.
OTHER_TOPICS = OTHER_USE | OTHER_PURPOSE | OTHER_CONTENT | DISCUSSION | FAULT | REPORT | ALERT
HARMLESS = (
    OTHER_TOPICS | OTHER_LABEL | OTHER_THING | OTHER_LINK | LONG_LIVED | NEVER_ASKED | MARKER | PERSONAL
)
# A text is searched for secrets only near a cue of these kinds.
TRIGGERS = (
    SECRET
    | CODE
    | PASSWORD
    | ACTION
    | SIGN_IN
    | CONFIRM
    | WARNINGS
    | ACCOUNT
    | SCREEN
    | ENTER
    | PAYMENT
    | RENEW
)
# What can name a value or a link that follows it.
LABELS = SECRET | CODE | PASSWORD | OTHER_LABEL | OTHER_THING | MARKER
LINK_LABELS = ACTION | SIGN_IN | CONFIRM | PASSWORD | OTHER_LINK | OTHER_CONTENT | MARKER
