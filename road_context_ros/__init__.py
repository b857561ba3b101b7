"""Road type, vehicles, lane, snow narrowing, driver state and vehicle passages for ROS 2.

Put nothing here that an installed package needs: on some distros rosidl overwrites this file.
"""

from pkgutil import extend_path

# From the repository's root this folder would hide the `msg` module that colcon generates.
__path__ = extend_path(__path__, __name__)
