"""What a bag or another recording holds."""

from collections import defaultdict
from typing import NamedTuple

from tqdm import tqdm

from road_context_ros.core.errors import InputError
from road_context_ros.core.notices import listed
from road_context_ros.core.samples import Frame, GateSignals
from road_context_ros.core.streams import FRONT_INFO, IMAGE_TYPES, POINT_CLOUD
from road_context_ros.io.bags.reader import Bag
from road_context_ros.io.cadence import Cadence
from road_context_ros.io.journal import JournalEntry
from road_context_ros.io.messages.images import encoding_of, is_depth, read_image_message
from road_context_ros.io.messages.video import codec_of
from road_context_ros.io.recording import Recording


class Channel(NamedTuple):
    """A row of what `inspect` prints: a bag's topic, or another recording's one input."""

    name: str
    type: str
    cadence: Cadence
    content: str
    """What its first message is like, or what is wrong with it."""


def survey_bag(bag: Bag) -> list[Channel]:
    cadences = defaultdict[str, Cadence](Cadence)
    total = sum(count for _, count in bag.topics.values())
    messages = tqdm(bag.read(bag.topics), total=total, leave=False, delay=2, disable=None)
    for topic, arrival, _ in messages:
        cadences[topic].add(arrival)
    return [
        Channel(topic, kind, cadences[topic], _describe(bag, topic, kind))
        for topic, (kind, _) in sorted(bag.topics.items())
    ]


def survey_recording(recording: Recording) -> list[Channel]:
    """A video, an image folder, a signal log or a journal has one channel."""
    cadence, content, lanes = Cadence(), "", dict[str, None]()
    for record in recording.records():
        if not cadence.count and isinstance(frame := record.sample(), Frame):
            content = "{1}x{0}".format(*frame.image.bgr.shape)
        if isinstance(sample := record.content, GateSignals | JournalEntry) and sample.lane:
            lanes[sample.lane] = None
        cadence.add(record.arrival)
    if lanes:
        content = f"lanes {listed(sorted(lanes, key=lambda lane: (len(lane), lane)), 12)}"
    stream = recording.streams[0]
    return [Channel(stream.name, stream.types[0], cadence, content)]


def _describe(bag: Bag, topic: str, kind: str) -> str:
    if kind not in (*IMAGE_TYPES, POINT_CLOUD, *FRONT_INFO.types):
        return ""
    try:
        message = bag.first(topic).parse()
        if kind == POINT_CLOUD:
            return " ".join(field.name for field in message.fields)
        if kind in FRONT_INFO.types:
            intrinsics = f"{message.distortion_model} {message.width}x{message.height}".lstrip()
            return (
                f"{intrinsics}, focal length {message.k[0]:.0f}" if message.k[0] else "uncalibrated"
            )
        if codec_of(encoding_of(message)):
            return f"{encoding_of(message)} video"
        if is_depth(message):
            return f"{encoding_of(message)} (depth)"
        height, width = read_image_message(message).bgr.shape[:2]
    except InputError as error:
        return f"unusable: {error}"
    return f"{encoding_of(message)} {width}x{height}"
