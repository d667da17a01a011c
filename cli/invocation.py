"""What is known about the running command, for output and errors that happen far from its options."""


class Invocation:
    name = "ravi"
    wants_json = False


invocation = Invocation()
