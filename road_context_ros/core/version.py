"""The version. Not in `__init__.py`, which rosidl overwrites on some distros."""

VERSION = "0.1.0"
