"""Whether one account gives an agent more than another."""

import pytest

from connectors.policy.labels import LabelRule
from connectors.policy.permission import Level
from connectors.policy.reach import Reach, is_wider

ASKS = {"read": Level.ALLOW, "send": Level.ASK}


def only(*label_ids):
    return LabelRule(allowed=frozenset(label_ids))


def block(*label_ids):
    return LabelRule(blocked=frozenset(label_ids))


@pytest.mark.parametrize(
    ("first", "other", "wider"),
    [
        ({}, {}, False),
        ({}, {"tools": ASKS | {"send": Level.ALLOW}}, True),
        ({}, {"tools": ASKS | {"send": Level.BLOCK}}, False),
        ({}, {"tools": {"read": Level.ASK, "send": Level.ALLOW}}, True),
        ({"tools": {"read": Level.ALLOW}}, {}, True),
        ({}, {"sign_in_mail": True}, True),
        ({"sign_in_mail": True}, {}, False),
        ({"recipients": [["a.example"]]}, {"recipients": [None, None]}, True),
        ({"recipients": [["a.example"]]}, {"can_send": False}, False),
        ({"recipients": [["a.example"]]}, {"recipients": [["kai@a.example"]]}, False),
        ({"recipients": [["kai@a.example"]]}, {"recipients": [["a.example"]]}, True),
        ({"recipients": [["kai@a.example"]]}, {"recipients": [["a.example"], ["kai@a.example"]]}, False),
        ({"recipients": [["a.example"], []]}, {"recipients": [["a.example"]]}, True),
        ({"recipients": [[]]}, {"recipients": [["a.example"], ["b.example"]]}, False),
        ({}, {"labels": [block("Label_1")]}, False),
        ({"labels": [block("Label_1")]}, {"labels": [block("Label_1")]}, True),
        ({"labels": [only("Label_1")]}, {"labels": [only("Label_1")]}, True),
        ({"labels": [block("SPAM")]}, {"labels": [LabelRule(), block("SPAM", "Label_1")]}, False),
        ({"labels": [block("SPAM"), block("SENT")]}, {"labels": [block("SPAM")]}, True),
        ({"labels": [only("INBOX", "Label_1")]}, {"labels": [only("INBOX")]}, False),
        ({"labels": [only("INBOX")]}, {"labels": [only("INBOX", "SENT")]}, True),
        ({"labels": [only("INBOX")]}, {}, True),
    ],
)
def test_an_account_is_wider_unless_it_surely_allows_nothing_more(first, other, wider):
    assert is_wider(Reach(**{"tools": ASKS} | other), Reach(**{"tools": ASKS} | first)) is wider
