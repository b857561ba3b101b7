# Where the driver's head points, and what their eyes, mouth and hands show. A number that is not
# known is NaN. Angles are zero when the face points at the camera, and turn as in REP 103.

uint8 STATUS_OK=0
uint8 STATUS_STALE=1        # The input has stopped
uint8 STATUS_DARK=2         # The picture is black
uint8 STATUS_OVEREXPOSED=3  # The picture is white
uint8 STATUS_NOISY=4        # The picture is noise
uint8 STATUS_SMEARED=5      # The picture is smeared or covered
uint8 STATUS_FROZEN=6       # The same picture keeps coming
uint8 STATUS_UNFAMILIAR=7   # The picture is unlike any that the model knows
uint8 STATUS_UNCERTAIN=8    # The picture is usable, but no face is seen

std_msgs/Header header  # The input's stamp and frame
uint8 status  # STATUS_OK, or why there is no answer
string reason  # The status in words; empty when OK
float32[4] face  # x0, y0, x1, y1 of the driver's face, in pixels
float32[4] eyes  # x and y, in pixels, of the eye on the picture's left and then of the other
float32 yaw  # rad, positive when turned to the driver's left, which is the picture's right
float32 pitch  # rad, positive when looking down
float32 roll  # rad, positive when leaning to the driver's right
float32 usual_yaw  # rad: the yaw at which this driver watches the road. NaN until it is learned
float32 usual_pitch  # rad: the same, for pitch
float32 angle_from_usual  # rad, 0 to pi, between where the face points and where it usually does
float32 eyes_closed  # 0 to 1, a probability. NaN when the eyes are hidden, as by sunglasses
float32 yawning  # 0 to 1, a probability
float32 phone  # 0 to 1: the probability that a phone is held near the face
float32 perclos  # 0 to 1: the share of the last minute with closed eyes, yawns apart. NaN until 20 s are seen
