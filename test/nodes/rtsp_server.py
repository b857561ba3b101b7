"""A real RTSP camera on loopback, for the system's Python: ENCODER PAYLOADER PORT PASSWORD."""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer

encoder, payloader, port, password = sys.argv[1:]
Gst.init(None)
elements = ("videotestsrc", "rtpbin", encoder.split()[0], payloader)
if missing := [name for name in elements if not Gst.ElementFactory.find(name)]:
    sys.exit(f"GStreamer lacks {missing}")

factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(
    "videotestsrc is-live=true ! video/x-raw,format=I420,width=320,height=240,framerate=20/1 "
    f"! {encoder} ! {payloader} name=pay0"
)
role = "viewer, media.factory.access=(boolean)true, media.factory.construct=(boolean)true"
factory.add_role_from_structure(Gst.Structure.new_from_string(role))
token, auth = GstRtspServer.RTSPToken(), GstRtspServer.RTSPAuth()
token.set_string("media.factory.role", "viewer")
auth.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", password), token)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
server.set_auth(auth)
server.get_mount_points().add_factory("/road", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
