import pytest

from road_context_ros.core.errors import InputError
from road_context_ros.datasets.manifests import read_manifest

LABELS = ("1", "phone_left")


def read(folder, text):
    (folder / "sub").mkdir(exist_ok=True)
    for name in ("sub/a.jpg", "b, c.jpg"):
        (folder / name).touch()
    (folder / "list.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return [(e.path.name, e.label, e.group) for e in read_manifest(folder / "list.csv", LABELS)]


@pytest.mark.parametrize(
    "text",
    [
        'path,label,group\nsub/a.jpg,1,x\n"b, c.jpg",phone_left,y\n',
        "\ufeffPath;Label;Group\r\nsub\\a.jpg;1,0;X\r\n;;\r\nb, c.jpg;Phone left;y\r\n",
        "Drives\n\ngroup\tnote\tpath\tlabel\nx\t\tsub/a.jpg\tLevel 1\ny\t!\tb, c.jpg\tphone-left",
        'path, label, group,\n sub/a.jpg , 1 , x,\npath, label, group,\n"b, c.jpg", phone_left, y',
    ],
)
def test_a_spreadsheets_habits_change_nothing(tmp_path, text):
    assert read(tmp_path, text) == [("a.jpg", "1", "x"), ("b, c.jpg", "phone_left", "y")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,label\nsub/a.jpg,2\n", "line 2: the label '2' is not one of 1, phone_left"),
        ("path,label\n\nsub/z.jpg,1\n", "line 3: there is no file 'sub/z.jpg'"),
        ("path,label\nb, c.jpg,1\n", "line 2: 3 cells under 2"),
        ("file,class\n", "no header line with path and label"),
        ("path,label\n", "lists no files"),
        ("path,label\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_is_located(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_a_group_is_the_same_however_its_accent_is_stored(tmp_path):
    text = "path,label,group\nsub/a.jpg,1,Z\u00fcrich\nsub/a.jpg,1,zu\u0308rich"
    assert len({group for *_, group in read(tmp_path, text)}) == 1
