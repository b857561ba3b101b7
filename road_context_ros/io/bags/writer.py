"""Writing an MCAP bag with the message definitions inside."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer

from road_context_ros.core.atomic import SIGNATURE
from road_context_ros.core.stamps import Stamp
from road_context_ros.io.messages.serialization import SerializedMessage, typestore


@contextmanager
def bag_writer(path: Path) -> Iterator[Callable[[str, Stamp, SerializedMessage], None]]:
    links: dict[str, Connection] = {}
    # Version 8 is the oldest that rosbags writes. Humble needs rosbag2_storage_mcap for it.
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        writer.set_custom_data("origin", SIGNATURE)

        def write(topic: str, arrival: Stamp, serialized: SerializedMessage) -> None:
            if topic not in links:
                links[topic] = writer.add_connection(
                    f"/{topic}", serialized.type, typestore=typestore()
                )
            writer.write(links[topic], arrival, serialized.data)

        yield write
