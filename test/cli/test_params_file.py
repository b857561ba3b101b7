import pytest

from road_context_ros.cli.params_file import read_params_file
from road_context_ros.core.errors import InputError
from road_context_ros.core.notices import Notices


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "p.yaml").write_text(text)
        notices = Notices()
        return read_params_file(tmp_path / "p.yaml", notices), " | ".join(notices)

    return read


@pytest.mark.parametrize("node", ["/**", "front_camera", "/car/front_camera", "/**/lane", "mine"])
def test_our_nodes_are_known_in_any_namespace_and_when_renamed(read, node):
    given = "{camera_pitch: 1e-2, lane: {rate: 5}, use_sim_time: true, transport: raw}"
    assert read(f"{node}:\n ros__parameters: {given}") == (
        {"camera_pitch": 0.01, "lane.rate": 5},
        "",
    )


def test_another_nodes_parameters_are_not_ours(read):
    values, notices = read("usb_cam: {ros__parameters: {device: /dev/video0, threads: 8}}")
    assert (values, notices) == ({}, "p.yaml: left out, as not ours: usb_cam")


def test_a_nodes_section_wins_over_a_wildcard(read):
    values, _ = read("lane: {ros__parameters: {threads: 2}}\n/**: {ros__parameters: {threads: 3}}")
    assert values == {"threads": 2}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("camera_hieght", "did you mean camera_height?"),
        ("roadtype.rate", "did you mean road_type.rate?"),
        ("highway_speed", "did you mean road_type.highway_speed?"),
        ("wheel_colour", "not ours: wheel_colour"),
    ],
)
def test_an_unknown_name_is_named(read, name, said):
    values, notices = read(f"/**:\n ros__parameters:\n  {name}: 1")
    assert (values, said in notices) == ({}, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no ros__parameters"),
        ("/**: {ros_parameters: {threads: 1}}", "no ros__parameters above"),
        ("/**: {ros__parameters: {camera_height: 2024-13-45}}", "month"),
        ("/**: {ros__parameters: {camera_height: tall}}", "camera_height"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
