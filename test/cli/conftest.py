from dataclasses import replace
from html.parser import HTMLParser

import pytest

from road_context_ros.core.image import CameraImage
from road_context_ros.core.samples import Calibration, Frame
from road_context_ros.core.stamps import SECOND, nanoseconds
from road_context_ros.core.streams import FRONT
from road_context_ros.io.bags.writer import bag_writer
from road_context_ros.io.messages.samples import write_sample

START = 1_700_000_000 * SECOND


@pytest.fixture
def camera_bag(tmp_path):
    """Writes a bag of (topic, seconds, image). A topic's name says if it is compressed.

    A Calibration may stand in an image's place.
    """

    def write(name, frames, frame_id=""):
        with bag_writer(tmp_path / name) as add:
            for topic, moment, bgr in sorted(frames, key=lambda frame: frame[1]):
                stamp = START + nanoseconds(moment)
                if isinstance(bgr, Calibration):
                    sample = replace(bgr, stamp=stamp)
                else:
                    image = CameraImage.of(bgr)
                    sample = Frame(stream=FRONT, stamp=stamp, frame_id=frame_id, image=image)
                add(topic, stamp, write_sample(sample, compressed=topic.endswith("/compressed")))
        return tmp_path / name

    return write


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [found[attribute] for _, found in self.elements if attribute in found]


@pytest.fixture
def page():
    """Reads a report, and checks that it can neither run nor fetch anything."""

    def read(path):
        page = Page(path)
        assert not {tag for tag, _ in page.elements} & {"script", "link", "iframe", "a", "marquee"}
        assert all(source.startswith("data:image/jpeg") for source in page.values("src"))
        assert not page.values("href") + page.values("onerror")
        assert "url(" not in page.text
        return page

    return read
