"""ROS 2's .db3 files."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from road_context_ros.io.bags.storage import Storage, Stored, Topics, add_count, unindexed, unpacked
from road_context_ros.io.messages.serialization import SerializedMessage


@contextmanager
def open_sqlite(path: Path) -> Iterator[Storage]:
    # Only a write-ahead log left by a crash needs more than a plain read of the file.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        whole = _is_whole(database)
        database.execute("PRAGMA writable_schema = ON")  # Lets a file shorter than it says open.
        rows = database.execute("SELECT id, name, type FROM topics")
        known = {key: (name, kind) for key, name, kind in rows}
        definitions: dict[str, str] = {}
        with suppress(sqlite3.OperationalError):  # Bags have had this table since Iron.
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions.update(database.execute(f"{query} WHERE encoding = 'ros2msg'"))

        def read(topics: Collection[str] | None) -> Iterator[Stored]:
            keys = [key for key, (name, _) in known.items() if topics is None or name in topics]
            query = (
                "SELECT topic_id, timestamp, data FROM messages "
                f"WHERE topic_id IN ({','.join('?' * len(keys))}) "
                f"ORDER BY {'timestamp, id' if whole else 'id'}"
            )
            for key, arrival, data in database.execute(query, keys):
                topic, kind = known[key]
                yield (
                    topic,
                    arrival,
                    SerializedMessage(kind, unpacked(data), definitions.get(kind, "")),
                )

        def count_topics() -> tuple[Topics, bool]:
            found: Topics = {}
            query = "SELECT topic_id, count(*) FROM messages GROUP BY topic_id"
            for key, count in database.execute(query):
                add_count(found, *known[key], count)
            return found, True

        yield Storage(count_topics, read) if whole else unindexed(read)


def _is_whole(database: sqlite3.Connection) -> bool:
    try:
        database.execute("SELECT count(*), max(id) FROM messages")
    except sqlite3.DatabaseError:
        return False
    return True
