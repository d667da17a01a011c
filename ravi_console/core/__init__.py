"""What every app builds on: errors, API and page conventions, encryption, database helpers and tasks."""
