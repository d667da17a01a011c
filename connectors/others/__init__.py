"""Accounts other than the operator's: modes, the consent of the person asking, and shared accounts."""
