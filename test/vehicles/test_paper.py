import json
import shutil
import zipfile

import cv2
import numpy as np
import pytest

from road_context_ros.cli.main import main
from road_context_ros.core.errors import InputError
from road_context_ros.core.image import CameraImage
from road_context_ros.inference.model_folder import ModelFolder
from road_context_ros.inference.runtime import Runtime
from road_context_ros.vehicles.paper.features import FEATURES, hog
from road_context_ros.vehicles.paper.windows import WindowDetector, merge_hits
from road_context_ros.vehicles.train.patches import read_patches


@pytest.fixture(scope="module")
def models(tmp_path_factory, labelled_roads):
    pytest.importorskip("sklearn")
    folder = tmp_path_factory.mktemp("models")
    for method in FEATURES:
        arguments = [str(labelled_roads), "--method", method, "--out", str(folder / method)]
        assert main(["train", "vehicles", *arguments, "--epochs", "4"]) == 0
    return folder


@pytest.fixture(scope="module")
def patch_folder(tmp_path_factory, labelled_roads):
    folder = tmp_path_factory.mktemp("patches")
    for index, patch in enumerate(read_patches(labelled_roads, 0)[:120]):
        path = folder / ("vehicles" if patch.is_vehicle else "non-vehicles") / f"GTI/{index}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), patch.pixels)
    return folder


def test_a_patch_has_as_many_features_as_in_the_paper():
    patch = np.zeros((64, 64, 3), np.uint8)
    assert [FEATURES[name](patch).size for name in ("hog-svm", "hog-svm-grey")] == [5292, 1764]


def test_hog_agrees_with_scikit_image(road):
    reference = pytest.importorskip("skimage.feature").hog
    grey = road()[160:288, 256:384, 1].copy()
    theirs = reference(
        cv2.GaussianBlur(grey, (5, 5), 0), 9, (8, 8), (2, 2), "L1", feature_vector=False
    )
    ours = hog(grey).transpose(1, 2, 0).reshape(theirs.shape)
    assert np.corrcoef(ours[1:-1, 1:-1].ravel(), theirs[1:-1, 1:-1].ravel())[0, 1] > 0.97


def test_a_crowd_of_hits_is_one_box_and_outscores_a_lone_one():
    crowd = [[100 + step, 100, 160 + step, 150, 2] for step in (-4, 0, 4)]
    merged = merge_hits(np.array([[300, 100, 360, 150, 3], *crowd, [110, 120, 130, 140, 1]], float))
    assert merged[:, :4].tolist() == [[100, 100, 160, 150], [300, 100, 360, 150]]
    assert merge_hits(np.empty((0, 5))).shape == (0, 5)


@pytest.mark.parametrize("method", FEATURES)
def test_a_method_trains_evaluates_and_runs(cli, models, labelled_roads, highway_video, method):
    model = ("--model", models / method)
    # On its own training frames: this shows that the windows find what the patches taught.
    assert json.loads(cli("evaluate", "vehicles", labelled_roads, *model).out)["ap50"] > 0.25
    (line,) = cli("predict", "vehicles", labelled_roads.parent / "4.png", *model).lines
    assert (set(line["classes"]), line["status"]) == ({"car"}, 0)
    lines = cli("process", highway_video, "--tasks", "vehicles", "--json", *model).lines
    assert [line["status"] for line in lines] == [0] * 20


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (2000, 20), (333, 777)])
def test_any_shape_of_image_gives_boxes_inside_it(models, road, size):
    detector = WindowDetector(ModelFolder.load("vehicles", models / "hog-svm-grey"), Runtime())
    boxes = detector.detect(CameraImage.of(cv2.resize(road(), size))).xyxy
    assert ((boxes >= 0) & (boxes <= np.array(size * 2) + 1e-6)).all()


def test_a_zip_a_folder_and_a_manifest_give_the_same_patches(patch_folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "patches", "zip", patch_folder)
    rows = [f"{file},{file.parts[-3][:-1]}" for file in patch_folder.rglob("*.png")]
    (tmp_path / "m.csv").write_text("\n".join(["path,label", *rows]))
    zipped, loose, listed = (
        read_patches(source, 0) for source in (tmp_path / archive, patch_folder, tmp_path / "m.csv")
    )
    contents = [
        sorted((p.is_vehicle, p.pixels.tobytes()) for p in s) for s in (zipped, loose, listed)
    ]
    assert contents[0] == contents[1] == contents[2]
    groups = [patch.group for patch in zipped]
    assert (groups, len(set(groups))) == (sorted(groups), 10)


def test_grey_hog_reaches_the_papers_accuracy(cli, real_data, tmp_path):
    arguments = (real_data / "vehicle_patches.zip", "--method", "hog-svm-grey")
    scores = json.loads(cli("train", "vehicles", *arguments, "--out", tmp_path / "mine").out)
    assert scores["random_split"]["samples"] == 1776
    assert scores["random_split"]["accuracy"] > scores["grouped_split"]["accuracy"] > 0.91


def test_the_seed_repeats_a_model(cli, patch_folder, tmp_path):
    for name in "ab":
        cli("train", "vehicles", patch_folder, "--method", "hog-svm-grey", "--out", tmp_path / name)
    assert (tmp_path / "a/head.onnx").read_bytes() == (tmp_path / "b/head.onnx").read_bytes()


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        ("cats/1.png", "cats/1.png is in no folder named"),
        ("vehicles/1.png", "1.png: not a picture"),
    ],
)
def test_a_bad_archive_is_refused_by_name(tmp_path, member, cause):
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.writestr(member, "text")
    with pytest.raises(InputError, match=f"p.zip: .*{cause}"):
        read_patches(tmp_path / "p.zip", 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"method": "hog-svm"}, "its network is not hog-svm's"),
        ({"method": "sift"}, "'sift'"),
        ({"labels": ["bus"]}, "the labels must be car"),
        ({"networks": {"head": "0"}}, "head.onnx is damaged"),
    ],
)
def test_a_wrong_model_is_refused_by_name(cli, models, tmp_path, change, cause):
    card = shutil.copytree(models / "hog-svm-grey", tmp_path / "mine") / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    outcome = cli("predict", "vehicles", "a.png", "--model", card.parent)
    assert (outcome.code, cause in outcome.err, str(card.parent) in outcome.err) == (1, True, True)


def test_a_black_image_has_no_boxes_and_a_reason(cli, models, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((90, 160), np.uint8))
    (line,) = cli("predict", "vehicles", tmp_path / "a.png", "--model", models / "hog-svm").lines
    assert (line["boxes"], line["classes"], line["reason"]) == ([], [], "the picture is black")


def test_the_report_draws_the_worst_frames(cli, models, labelled_roads, tmp_path):
    outputs = ("--report", tmp_path / "r.html", "--plots", tmp_path / "plots")
    arguments = ("evaluate", "vehicles", labelled_roads, "--model", models / "hog-svm-grey")
    scores = json.loads(cli(*arguments, *outputs).out)
    page, plots = (tmp_path / "r.html").read_text(), list((tmp_path / "plots").iterdir())
    assert f"<b>{scores['ap50']:.3f}</b>" in page
    assert 0 < page.count("<img") == min(len(plots), 12)
    assert "already exists" in cli(*arguments, *outputs[2:]).err
