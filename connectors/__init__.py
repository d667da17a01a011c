"""Google accounts, the rules on them, and the one path by which agents use them."""
