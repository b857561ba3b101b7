"""ROS 2's MCAP files."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from mcap.reader import NonSeekingReader, SeekingReader

from road_context_ros.io.bags.storage import Storage, Stored, Topics, add_count, unindexed, unpacked
from road_context_ros.io.messages.serialization import SerializedMessage

MAGIC = b"\x89MCAP0\r\n"


@contextmanager
def open_mcap(path: Path) -> Iterator[Storage]:
    summary = None
    with path.open("rb") as file, suppress(Exception):  # The messages outlive a damaged index.
        reader = SeekingReader(file)
        file.seek(-len(MAGIC), 2)
        summary = reader.get_summary() if file.read() == MAGIC else None
    if not (summary and summary.statistics and summary.schemas and summary.chunk_indexes):
        yield unindexed(partial(_messages, path, indexed=False))
        return
    topics: Topics = {}
    for key, count in summary.statistics.channel_message_counts.items():
        if schema := summary.schemas.get(summary.channels[key].schema_id):
            add_count(topics, summary.channels[key].topic, schema.name, count)
    yield Storage(lambda: (topics, True), partial(_messages, path, indexed=True))


def _messages(path: Path, topics: Collection[str] | None, *, indexed: bool) -> Iterator[Stored]:
    with path.open("rb") as file:
        reader = SeekingReader(file) if indexed else NonSeekingReader(file)
        # Without an index, ordering by time would load the whole file.
        for schema, channel, message in reader.iter_messages(topics, log_time_order=indexed):
            if schema:
                text = schema.data.decode() if schema.encoding == "ros2msg" else ""
                yield (
                    channel.topic,
                    message.log_time,
                    SerializedMessage(schema.name, unpacked(message.data), text),
                )
