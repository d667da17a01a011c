"""Chat channels: the services through which people write to agents.

An *instance* is one account at a service. To add a service, write a package here with a function
`connect(instance, inbox)` that returns a `base.Channel`. The daemon imports it by the instance's channel
name.

- `base`: the types that every channel uses, and splitting long answers.
- `local`: the channel of `ravi chat`.
- `slack`, `whatsapp`: the two services.
"""
