# The road users of one Vehicles message, with their velocities and uncertainties.

uint8 STATUS_OK=0
uint8 STATUS_STALE=1        # The input has stopped
uint8 STATUS_DARK=2         # The picture is black
uint8 STATUS_OVEREXPOSED=3  # The picture is white
uint8 STATUS_NOISY=4        # The picture is noise
uint8 STATUS_SMEARED=5      # The picture is smeared or covered
uint8 STATUS_FROZEN=6       # The same picture keeps coming
uint8 STATUS_UNFAMILIAR=7   # The picture is unlike any that the model knows
uint8 STATUS_UNCERTAIN=8    # The input is usable, but the model cannot tell

std_msgs/Header header  # The input's stamp, and the base frame
uint8 status  # STATUS_OK, or why there is no answer
string reason  # The status in words; empty when OK
bool approximate  # The metres rest on a guessed camera geometry
string[] sensors  # Those used: camera or detections, radar, odom
geometry_msgs/Point camera_position  # m: the lens
float32 speed  # m/s, our own, negative in reverse. NaN without odometry
float32 yaw_rate  # rad/s, our own, left positive. NaN without odometry
Track[] tracks
