# The ego lane. Left is positive, and a number that is not known is NaN.

uint8 SIDE_NONE=0
uint8 SIDE_LEFT=1
uint8 SIDE_RIGHT=2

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
bool valid  # A lane is seen
uint8 status  # STATUS_OK, or why there is no answer
string reason  # The status in words; empty when OK
uint32 image_width  # Pixels
uint32 image_height  # Pixels
LaneEdge left
LaneEdge right
float32 offset  # m from the lane's centre to the vehicle
float32 heading  # rad from the lane's direction to the vehicle's
float32 curvature  # 1/m
float32 width  # m
float32 steering_angle  # rad at the front wheels that would follow the lane. Advice only
geometry_msgs/Point32[] path  # m: the arc that this angle would drive, from near to far
geometry_msgs/Point32[] path_pixels  # The part of it that is in the picture, in pixels; z is 0
uint8 lane_change  # SIDE_NONE, or the side that the vehicle has just moved to
uint8 departure_warning  # SIDE_NONE, or the side on which it is about to leave the lane
bool approximate  # The metres rest on a guessed camera geometry
