"""How people sign in, built on django-allauth.

allauth calls three adapters of ours: `account_adapter` for passwords, `second_factors` for authenticator apps
and passkeys, and `identities` for Google and OpenID Connect. `urls` lists the allauth views that we use, and
`pages` holds the views that we add or change.
"""
