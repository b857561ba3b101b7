"""Which of a bag's topics feeds which stream."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from road_context_ros.core.errors import InputError
from road_context_ros.core.notices import listed
from road_context_ros.core.streams import (
    CABIN,
    DETECTIONS,
    FRONT,
    FRONT_INFO,
    GATE,
    GATE_CAMERA,
    GPS,
    IMAGE_TYPES,
    INDICATOR,
    ODOM,
    RADAR,
    STREAMS,
    TF_STATIC,
    Stream,
    base_topic,
    camera_info_beside,
)
from road_context_ros.io.bags.reader import Bag
from road_context_ros.io.messages.images import encoding_of, is_depth

RADAR_HINT = r"radar|mmwave|ars_?\d|srr_?\d|umrr"
HINTS = {FRONT: "front|forward", CABIN: "cabin|driver_cam|interior|dms", GATE_CAMERA: "gate/"}
KNOWN_BY_TYPE = (ODOM, GPS, GATE)
"""Their types mean nothing else, so any topic of the type will do."""
NAME_HINTS = {INDICATOR: "indicat|blink|turn_?sig", TF_STATIC: "tf_static"}
"""Their types have many other uses, so only such names are worth a notice."""


def choose_topics(
    bag: Bag, wanted: Sequence[Stream], named: Mapping[str, str]
) -> dict[Stream, str]:
    """Take the topics that are `named` by stream, then our default names, then the only fit."""
    chosen: dict[Stream, str] = {}
    for stream in wanted:
        fitting = [topic for topic, (kind, _) in bag.topics.items() if kind in stream.types]
        if name := named.get(stream.name):
            matches = [t for t in fitting if _base(t) == name.strip("/")]
            matches = [t for t in fitting if t.strip("/") == name.strip("/")] or matches
            if not matches:
                fit = ", ".join(fitting) or "none"
                raise InputError(f"has no {stream.name} topic {name}; those that fit: {fit}")
        elif stream is FRONT_INFO:
            continue
        elif stream is TF_STATIC:  # /tf has the same type, and holds what moves.
            matches = [topic for topic in fitting if f"/{_base(topic)}".endswith(stream.topic)]
            matches = [topic for topic in matches if topic == stream.topic] or matches
        else:
            matches = [t for t in _distinct(fitting) if f"/{_base(t)}".endswith(f"/{stream.topic}")]
            if not matches and stream in KNOWN_BY_TYPE:
                matches = fitting
            if not matches and stream is RADAR:
                matches = _likely_radars(bag, fitting)
            if len(matches) > 1 and not stream.optional:
                raise _doubt(stream, matches)
            if stream is GPS and matches:
                # Any receiver places the vehicle. Another's odometry could silence an alert.
                matches = [max(matches, key=lambda topic: bag.topics[topic][1])]
        if len(matches) == 1:
            chosen[stream] = matches[0]
    cameras = [stream for stream in wanted if stream.is_camera]
    if cameras and not any(stream.is_camera for stream in chosen):
        # A lane's signals are complete without a camera, so only guess one for the other tasks.
        lane = any(stream.lossless for stream in chosen)
        chosen |= _guess_cameras(bag, [s for s in cameras if not (lane and s is GATE_CAMERA)])
    if FRONT_INFO in wanted and (front := chosen.get(FRONT) or chosen.get(DETECTIONS)):
        # Only the one beside the image, or beside its detections, is that camera's.
        beside = camera_info_beside(front).strip("/")
        for topic, (kind, _) in bag.topics.items():
            if kind in FRONT_INFO.types and topic.strip("/") == beside:
                chosen.setdefault(FRONT_INFO, topic)
    _name_unused(bag, wanted, chosen)
    return chosen


def _name_unused(bag: Bag, wanted: Sequence[Stream], chosen: Mapping[Stream, str]) -> None:
    """Tell of the topics that could have fed a wanted stream, and did not."""
    accounted = set(map(_base, chosen.values()))
    others = tuple(f"/{stream.topic}" for stream in STREAMS.values() if stream not in wanted)
    lane = any(stream.lossless for stream in chosen)
    for stream in wanted:
        # Every vehicle has Bool and Float topics, and every camera a CameraInfo.
        if (stream.lossless and not lane) or (stream.lasting and stream in chosen):
            continue
        fitting = _distinct([t for t, (kind, _) in bag.topics.items() if kind in stream.types])
        hint = NAME_HINTS.get(stream, "")
        fitting = [topic for topic in fitting if re.search(hint, topic, re.IGNORECASE)]
        unused = [t for t in fitting if _base(t) not in accounted]
        if unused := [t for t in unused if not f"/{_base(t)}".endswith(others)]:
            accounted.update(map(_base, unused))
            used = f"{stream.name} is {chosen[stream]}; " if stream in chosen else ""
            bag.notices.add(f"{used}left out {listed(unused)}; choose with {_flag(stream)}")


def _likely_radars(bag: Bag, clouds: Sequence[str]) -> list[str]:
    """A lidar's cloud has the same type, so a radar must be told by its name."""
    radars = [t for t in clouds if re.search(RADAR_HINT, t + bag.topics[t][0], re.IGNORECASE)]
    for hint in ("front|forward", "cent(er|re)"):
        radars = [topic for topic in radars if re.search(hint, topic, re.IGNORECASE)] or radars
    return radars


def _guess_cameras(bag: Bag, wanted: Sequence[Stream]) -> dict[Stream, str]:
    images = [topic for topic, (kind, _) in bag.topics.items() if kind in IMAGE_TYPES]
    cameras = [topic for topic in _distinct(images) if not _shows_depth(bag, topic)]
    if CABIN not in wanted:
        cameras = [t for t in cameras if not re.search(HINTS[CABIN], t, re.IGNORECASE)]
    if not (cameras and wanted):
        return {}
    hinted = {s: [t for t in cameras if re.search(HINTS[s], t, re.IGNORECASE)] for s in wanted}
    if len(cameras) == 1:
        return {next((stream for stream in wanted if hinted[stream]), wanted[0]): cameras[0]}
    chosen = {stream: topics[0] for stream, topics in hinted.items() if len(topics) == 1}
    if sorted(chosen.values()) != sorted(cameras):
        raise _doubt(wanted[0], cameras)
    return chosen


def _shows_depth(bag: Bag, topic: str) -> bool:
    with suppress(InputError):
        message = bag.first(topic).parse()
        return is_depth(message) or (encoding_of(message) == "mono16" and "depth" in topic.lower())
    return False


def _base(topic: str) -> str:
    return base_topic(topic).strip("/")


def _distinct(topics: Sequence[str]) -> list[str]:
    """One topic for each camera that was recorded both raw and compressed."""
    return list({_base(topic): topic for topic in sorted(topics, reverse=True)}.values())[::-1]


def _doubt(stream: Stream, topics: Sequence[str]) -> InputError:
    return InputError(f"several topics fit; choose with {_flag(stream)}: {', '.join(topics)}")


def _flag(stream: Stream) -> str:
    has_flag = stream in (FRONT, CABIN, RADAR)
    return f"--{stream.name} TOPIC" if has_flag else f"--topic {stream.name}=TOPIC"
