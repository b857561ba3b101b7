"""The collision task's parameters."""

from dataclasses import dataclass

from road_context_ros.core.parameters import Parameters, parameter


@dataclass(frozen=True, kw_only=True)
class CollisionSettings(Parameters):
    width: float = parameter(1.8, "Metres across the vehicle.", limits=(0.05, 5))
    front: float = parameter(
        0.0, "Metres that the vehicle's front is ahead of the lens.", limits=(0, 10)
    )
    margin: float = parameter(1.0, "Metres to stop short by.", limits=(0, 20))
    reaction_time: float = parameter(
        1.7, "Seconds from a warning until the brakes act.", limits=(0, 5)
    )
    warning_deceleration: float = parameter(
        3.5, "Warn when this much more braking would be needed by then, in m/s².", limits=(0.1, 15)
    )
    critical_deceleration: float = parameter(
        6.0,
        "Critical when this much is needed after a third of that time, in m/s².",
        limits=(0.1, 15),
    )
    horizon: float = parameter(
        3.0, "Warn of nothing that is more seconds away than this.", limits=(0.5, 6)
    )
    min_closing_speed: float = parameter(
        2.0, "A slower approach, in m/s, is taken as the driver's intent.", limits=(0, 20)
    )
    confirm_time: float = parameter(
        0.25, "Seconds that the evidence must hold before a warning.", limits=(0, 2)
    )
    hold_time: float = parameter(
        0.6, "Seconds that a warning outlasts its evidence.", limits=(0, 5)
    )
