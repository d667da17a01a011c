"""The Library's skills that this machine's agents load.

- `assignments`: which agent gets which skill, synced from the Console.
- `cache`: the skills' files on disk.
"""
