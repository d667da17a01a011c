"""What helps a person catch a bad mail. None of it is in a digest, and none of it decides anything."""
