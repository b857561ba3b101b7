import cv2
import numpy as np
import pytest

from road_context_ros.core.results import Road
from road_context_ros.scenery.radar import simulate_scan

ROADS = [kind for kind in Road if kind]


@pytest.fixture
def paired_manifest(tmp_path, road):
    """Writes simulated images and scans of five drives. `columns` changes each scan."""

    def write(image_of=lambda kind: kind, columns=lambda scan, kind: scan, name="pairs"):
        random, rows = np.random.default_rng(0), ["path,radar,label,group"]
        (folder := tmp_path / name).mkdir()
        for index in range(45):
            kind, drive = ROADS[index % 3], index // 9
            if image_of:
                image = road(image_of(kind), 9.0 * (index // 3), seed=drive)
                cv2.imwrite(str(folder / f"{index}.jpg"), image)
            scan = columns(simulate_scan(kind, random, ideal=True), kind)
            table, names = np.column_stack([*scan.values()]), ",".join(scan)
            np.savetxt(folder / f"{index}.csv", table, "%.2f", ",", header=names, comments="")
            rows.append(f"{f'{index}.jpg' if image_of else ''},{index}.csv,{kind.text},{drive}")
        (folder / "manifest.csv").write_text("\n".join(rows))
        return folder / "manifest.csv"

    return write
