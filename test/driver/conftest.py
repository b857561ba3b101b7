import cv2
import pytest

from road_context_ros.scenery.cabin import render_cabin


@pytest.fixture
def write_cabins(tmp_path):
    """Draw labelled cabins, one driver to a group, and give their manifest."""

    def write(name, activities, seeds, *, each=3, change=lambda image: image):
        folder = tmp_path / name
        folder.mkdir()
        rows = ["path,label,group"]
        for seed in seeds:
            for drawn, label in activities.items():
                for moment in range(each):
                    file = f"{seed}_{label}_{moment}.jpg"
                    image = cv2.pyrDown(render_cabin(drawn, 0.7 * moment + seed, seed))
                    cv2.imwrite(str(folder / file), change(image))
                    rows.append(f"{file},{label},driver{seed}")
        (folder / "manifest.csv").write_text("\n".join(rows))
        return folder / "manifest.csv"

    return write
