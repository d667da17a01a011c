import getpass
import sys

from ravi_console.core.errors import PayloadInvalid


def read_password(email: str) -> str:
    try:
        if sys.stdin and sys.stdin.isatty():
            password = getpass.getpass(f"Password for {email}: ")
            if password != getpass.getpass("Again: "):
                raise PayloadInvalid("The two passwords differ.")
        else:
            password = sys.stdin.readline().rstrip("\r\n") if sys.stdin else ""
        password.encode()  # Python lets undecodable input through, as surrogates.
    except EOFError:
        password = ""
    except UnicodeError:
        raise PayloadInvalid("The password is not UTF-8 text.") from None
    if not password:
        raise PayloadInvalid("This needs a password. Give it as one line on standard input.")
    return password
