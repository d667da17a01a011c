"""What is wrong with a backup's file is found before anything is changed."""

import random

import pytest
from django.core.management import CommandError

from ravi_console.operations import archive
from tests.operations.installs import altered, members


def refusal(path):
    with pytest.raises(CommandError) as refused, archive.reading(path):
        pass
    return str(refused.value)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"format": 2, "tables": "in a new shape"}, "newer"),
        ({"kind": "another program's"}, "not a Ravi Console backup"),
        ({"files": {"manifest.json": None}}, "not a Ravi Console backup"),
        ({"files": {"tables/organizations_user.jsonl": None}}, "damaged"),
        ({"key_files": ["../elsewhere"], "files": {"keys/../elsewhere": "x"}}, "damaged"),
        ({"migrations": 7}, "damaged"),
    ],
)
def test_an_unusable_archive_is_explained(source, tmp_path, changes, reason):
    assert reason in refusal(altered(source.backup, tmp_path / "changed", **changes))


def test_other_files_are_explained(tmp_path):
    (tmp_path / "notes").write_text("Dear diary")
    assert "not a Ravi Console backup" in refusal(tmp_path / "notes")
    assert "No such file" in refusal(tmp_path / "absent")
    assert "directory" in refusal(tmp_path)


def test_a_cut_anywhere_is_noticed(source, tmp_path):
    whole = source.backup.read_bytes()
    for length in [*range(0, len(whole), 211), len(whole) - 1]:
        (tmp_path / "cut").write_bytes(whole[:length])
        assert "damaged or incomplete" in refusal(tmp_path / "cut")


def test_a_changed_bit_is_noticed_or_changes_nothing(source, tmp_path):
    whole, contents, chance = source.backup.read_bytes(), members(source.backup), random.Random(1)
    for _ in range(200):
        changed = bytearray(whole)
        changed[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        (tmp_path / "changed").write_bytes(changed)
        try:
            with archive.reading(tmp_path / "changed"):
                assert members(tmp_path / "changed") == contents
        except CommandError as error:
            assert "damaged" in str(error) or "not a Ravi Console backup" in str(error)


def test_a_backup_never_replaces_a_file_that_appears_meanwhile(tmp_path):
    with pytest.raises(CommandError, match="already exists"), archive.writing(tmp_path / "backup"):
        (tmp_path / "backup").write_text("Mine")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine"]


def test_an_interrupted_backup_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), archive.writing(tmp_path / "backup") as writer:
        writer.add_rows("table", [[1]])
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []
