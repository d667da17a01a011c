"""How people sign in, on top of allauth."""
