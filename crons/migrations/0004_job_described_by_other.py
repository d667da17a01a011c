from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crons", "0003_find_members_of_jobs"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="described_by_other",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
