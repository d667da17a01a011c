from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("connectors", "0004_index_sends_by_connection"),
    ]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="keeps_place",
            field=models.BooleanField(default=False),
        ),
    ]
