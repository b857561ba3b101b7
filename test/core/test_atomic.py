import pytest

from road_context_ros.core.atomic import staged
from road_context_ros.core.errors import InputError


def write(target, *, fail=False, **options):
    with staged(target, **options) as draft:
        draft.write_text("new")
        if fail:
            raise KeyboardInterrupt


def test_nothing_is_replaced_unasked(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(InputError, match="already exists"):
        write(tmp_path / "a", overwrite=False)
    write(tmp_path / "a", overwrite=True)
    assert (tmp_path / "a").read_text() == "new"


def test_an_interruption_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "a", overwrite=True, fail=True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_a_folder_of_something_else_is_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("precious")
    with pytest.raises(InputError, match="something else"):
        write(tmp_path, overwrite=True, marker="model.json")
    assert (tmp_path / "thesis.txt").exists()
