from django.db import models


class ReadMark(models.Model):
    """Mail or calendar was read in this scope, so what is written there may have been steered by it."""

    scope = models.CharField(max_length=128, primary_key=True)
    until = models.DateTimeField(db_index=True)
