"""Road type, vehicles, lane, snow narrowing, driver state and vehicle passages for ROS 2."""

import os
from pkgutil import extend_path

# ONNX Runtime would otherwise start a thread that sends usage reports to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# From the repository's root this folder would hide the `msg` module that colcon generates.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"
