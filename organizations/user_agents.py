"""Names a browser from its User-Agent header, for the lists of browser sessions and of notified devices."""

# The first match wins: Edge also claims to be Chrome, Chrome to be Safari, and Android to be Linux.
_BROWSERS = {
    "Edg": "Edge",
    "Firefox": "Firefox",
    "FxiOS": "Firefox",
    "Samsung": "Samsung Internet",
    "Chrom": "Chrome",
    "CriOS": "Chrome",
    "AppleWebKit": "Safari",
}
_SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "Windows": "Windows",
    "Macintosh": "Mac",
    "CrOS": "ChromeOS",
    "Linux": "Linux",
}


def name_of(user_agent: str) -> str:
    """Return a name such as "Firefox on Mac"."""
    browser = next((name for mark, name in _BROWSERS.items() if mark in user_agent), "A browser")
    return next((f"{browser} on {name}" for mark, name in _SYSTEMS.items() if mark in user_agent), browser)
