from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents_directory", "0003_earlier_reads"),
    ]

    operations = [
        migrations.AddField(
            model_name="agentrequest",
            name="target_typed_as",
            field=models.CharField(blank=True, db_default="", max_length=120),
        ),
    ]
