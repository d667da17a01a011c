"""Everything that speaks to Google: OAuth, tokens, quota, Gmail and Calendar."""
