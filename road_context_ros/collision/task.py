"""The collision task, as the nodes and the command line see it."""

from road_context_ros.collision.estimator import CollisionEstimator
from road_context_ros.collision.settings import CollisionSettings
from road_context_ros.core.results import CollisionWarning, Lane, Vehicles
from road_context_ros.task import Task

TASK = Task(
    result=CollisionWarning,
    settings=CollisionSettings,
    streams=(),
    needs=(Vehicles.task, Lane.task),
    estimator=lambda settings, shared: CollisionEstimator(settings, shared.front_camera),
)
