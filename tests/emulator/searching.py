"""OR, minus and brackets, which emulate lacks. It still decides what each term matches.

The product's parser is not used, so that it does not check itself.
"""

import re

TOKEN = re.compile(r'[()-]|(?:[^\s()"]|"[^"]*")+')


def matching(q, find):
    """The ids that match, in order. `find` gives emulate's ids for one term, or all of them for ""."""
    tokens, listed = TOKEN.findall(q), find("")

    def take(token):
        return tokens[:1] == [token] and tokens.pop(0)

    def every():
        found = set(listed)
        while tokens and not take(")"):
            either = one()
            while take("OR"):
                either |= one()
            found &= either
        return found

    def one():
        if take("-"):
            return set(listed) - one()
        if take("("):
            return every()
        # emulate wants the quotes around the operator too.
        return set(find('"' + tokens.pop(0).replace('"', "") + '"'))

    found = every()
    return [message_id for message_id in listed if message_id in found]
