"""Writes inputs/. They are kept as files so that the simulators may change."""

import csv
from pathlib import Path

import cv2
import numpy as np

from road_context_ros.core.results import Level, Road
from road_context_ros.passage.logs import Site, simulate_log
from road_context_ros.scenery.cabin import render_cabin
from road_context_ros.scenery.face import render_driver
from road_context_ros.scenery.radar import simulate_scan
from road_context_ros.scenery.road import Scene, stage_road
from road_context_ros.scenery.stage import Pose

INPUTS = Path(__file__).with_name("inputs")


def save_image(name, image):
    cv2.imwrite(str(INPUTS / f"{name}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 85])


def save_scan(path, columns):
    with path.open("w", newline="") as file:
        rows = np.column_stack(list(columns.values())).round(2).tolist()
        csv.writer(file, lineterminator="\n").writerows([list(columns), *rows])


def road(kind, snow=Level.LEVEL_1, size=(640, 360), gap=12.0, **pose):
    return stage_road(Scene(kind, snow, seed=41), 55.0, size, Pose(**pose), gap).pixels


def mix(first, second, share=0.5):
    """A doubtful image. Its probabilities are far from 0 and 1, so they show a change."""
    return cv2.addWeighted(first, 1 - share, second, share, 0)


def main():
    highway, major = road(Road.HIGHWAY), road(Road.MAJOR)
    narrowed = road(Road.MAJOR, Level.LEVEL_2)
    save_image("road_highway", road(Road.HIGHWAY, size=(960, 540), gap=9.0, offset=0.4))
    save_image("road_major", road(Road.MAJOR, curvature=0.004))
    save_image("road_city", road(Road.CITY, size=(640, 480)))
    save_image("road_narrowed", narrowed)
    save_image("road_blocked", road(Road.MAJOR, Level.LEVEL_3))
    save_image("mixed_road", mix(highway, major, 0.6))
    save_image("road_thaw", mix(major, narrowed, 0.6))
    cabins = {
        name: cv2.resize(render_cabin(name, 1.0, 41), (320, 240), interpolation=cv2.INTER_AREA)
        for name in ("safe", "texting_right", "phone_left", "drinking", "talking")
    }
    for name in ("safe", "texting_right", "phone_left"):
        save_image(f"cabin_{name}", cabins[name])
    save_image("cabin_mixed", mix(cabins["drinking"], cabins["talking"]))
    save_image("face_turned", render_driver(yaw=0.4, passenger=True))
    for eyes in ("closed", "sunglasses"):
        save_image(f"face_{eyes}", render_driver(eyes=eyes))
    for kind in (Road.HIGHWAY, Road.MAJOR, Road.CITY):
        for seed in (1, 2):
            scan = simulate_scan(kind, np.random.default_rng(seed), ideal=True)
            save_scan(INPUTS / f"scan_{kind.text}_{seed}.csv", scan)
    site = Site(noise=(2, 2, 2, 2), trailers=0.3)
    for name, sensors in {
        "three": ("loop", "shield", "correlation"),
        "coupler": ("loop", "shield", "correlation", "coupler"),
        "loop": ("loop",),
    }.items():
        simulate_log(60, len(name), site=site, sensors=sensors).save(INPUTS / f"log_{name}.csv")


if __name__ == "__main__":
    main()
