import subprocess
import sys
import zipfile
from pathlib import Path
from shutil import copytree, ignore_patterns
from xml.etree import ElementTree

from road_context_ros.core.version import VERSION

ROOT = Path(__file__).resolve().parents[1]


def test_the_parameter_file_and_table_match_the_code(tmp_path):
    for folder in ("config", "docs"):
        (tmp_path / folder).mkdir()
    subprocess.run([sys.executable, ROOT / "scripts/describe-parameters", tmp_path], check=True)
    for name in ("config/params.yaml", "docs/parameters.md"):
        assert (tmp_path / name).read_text() == (ROOT / name).read_text()


def test_the_versions_agree():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == VERSION


def test_a_robot_gets_everything_but_opencv_from_pip():
    run, robot = ((ROOT / f"requirements/{n}.txt").read_text().split() for n in ("run", "robot"))
    assert robot == [line for line in run if "opencv" not in line]
    assert "<exec_depend>python3-opencv<" in (ROOT / "package.xml").read_text()


def test_the_wheel_runs_outside_the_checkout(tmp_path, highway_video):
    source = copytree(
        ROOT,
        tmp_path / "source",
        ignore=ignore_patterns(".*", "build", "install", "log", "demo_output"),
    )
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, source]
    subprocess.run(build, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (tmp_path / "site/road_context_ros/__init__.py").write_text("")  # As rosidl does on Lyrical.
    command = [
        sys.executable,
        "-m",
        "road_context_ros",
        "process",
        highway_video,
        "--out",
        tmp_path / "bag",
    ]
    assert "Highway" in subprocess.check_output(command, cwd=tmp_path / "site", text=True)
    assert (tmp_path / "site/road_context_ros/definitions/RoadType.msg").exists()
