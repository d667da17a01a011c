"""Tests of an agent's use of other people's accounts: modes, chat links, consent and sharing."""
