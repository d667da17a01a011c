"""The domains of public mail providers."""

import re

_PUBLIC_DOMAIN = re.compile(
    r"(?:gmail|googlemail|msn|ymail|rocketmail|icloud|me|mac|aol|aim|protonmail|mail|email|zoho|zohomail"
    r"|fastmail|hey|tutanota|tuta|tutamail|duck|qq|foxmail|163|126|sina|sohu|naver|rediffmail|hushmail"
    r"|mailinator|yopmail|btinternet|sky|bigpond|rogers)\.com"
    r"|(?:yahoo|hotmail|outlook|live|gmx|yandex|aol)\.(?:com|net|(?:com?\.)?[a-z]{2})"
    r"|(?:comcast|verizon|att|sbcglobal|bellsouth|cox|charter|earthlink|daum|hanmail|yeah|ukr|laposte)\.net"
    r"|(?:web|t-online|freenet|posteo|tutanota)\.de|(?:orange|free|wanadoo|sfr)\.fr|(?:libero|virgilio)\.it"
    r"|(?:mail|bk|list|inbox|ya|rambler)\.ru|(?:wp|o2|onet|interia)\.pl|(?:uol|bol|terra|ig)\.com\.br"
    r"|(?:proton|pm)\.me|protonmail\.ch|bluewin\.ch|fastmail\.fm|mailbox\.org|tuta\.io|seznam\.cz|sapo\.pt"
)


def is_public_domain(domain: str) -> bool:
    """Whether anyone can get an address there, so that allowing the domain allows anyone."""
    return bool(_PUBLIC_DOMAIN.fullmatch(domain.strip().lower()))
