import shutil
import time

import pytest

from road_context_ros.core.atomic import SIGNATURE, staged
from road_context_ros.core.errors import InputError
from road_context_ros.inference.model_folder import ModelCard, save_model


def write(target, *, fail=False, **options):
    with staged(target, **options) as draft:
        draft.write_text("new")
        if fail:
            raise KeyboardInterrupt


def test_nothing_is_replaced_unasked(tmp_path):
    (tmp_path / "a").write_text(SIGNATURE)
    with pytest.raises(InputError, match="pass --overwrite"):
        write(tmp_path / "a", overwrite=False)
    write(tmp_path / "a", overwrite=True)
    assert (tmp_path / "a").read_text() == "new"


def test_an_interruption_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text(SIGNATURE)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "a", overwrite=True, fail=True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", SIGNATURE)]


def test_a_folder_of_something_else_is_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("precious")
    with pytest.raises(InputError, match="something else"):
        write(tmp_path, overwrite=True, marker="model.json")
    assert (tmp_path / "thesis.txt").exists()


@pytest.mark.parametrize("content", ["time,loop\n0,1\n", "<html>My thesis</html>"])
def test_a_file_of_someone_else_is_never_replaced(tmp_path, content):
    (tmp_path / "a").write_text(content)
    with pytest.raises(InputError, match="never replaced"):
        write(tmp_path / "a", overwrite=True)
    assert (tmp_path / "a").read_text() == content


def save(folder):
    save_model(folder, ModelCard(task="lane", method="", labels=[]), {"head": b""}, overwrite=True)


def test_our_own_folder_is_replaced_and_so_is_a_copy(tmp_path):
    save(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copy)
    for folder in (tmp_path / "a", tmp_path / "b"):
        before = folder.stat().st_ino
        save(folder)
        assert folder.stat().st_ino != before


@pytest.mark.parametrize("name", ["notes.txt", "mine.onnx", "drive.mcap", "model.json"])
def test_what_a_user_moved_into_our_folder_is_kept(tmp_path, name):
    (tmp_path / name).write_text("precious")
    save(tmp_path / "a")
    time.sleep(0.02)  # File times advance by the kernel's tick.
    (tmp_path / name).replace(tmp_path / "a" / name)
    with pytest.raises(InputError, match="never replaced"):
        save(tmp_path / "a")
    assert (tmp_path / "a" / name).read_text() == "precious"
