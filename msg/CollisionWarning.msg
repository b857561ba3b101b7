# The road user in our path, and whether to brake for it. A number that is not known is NaN.
# NONE does not say that the path is clear: only road users are seen, and not all of those.

uint8 NONE=0
uint8 WARNING=1   # Firm braking will be needed, after the time that a driver takes to react
uint8 CRITICAL=2  # Hard braking is needed now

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
uint8 level  # NONE, WARNING or CRITICAL
uint32 track_id  # Of the lead: the one that is warned of, or else the nearest in our path. 0 for none
uint8 object_class  # The lead's, as in Vehicle
float32 distance  # m from our front to the lead
float32 closing_speed  # m/s, positive when it comes nearer
float32 time_to_collision  # s at this closing speed; infinite when it does not come nearer
float32 time_headway  # s to drive the distance. NaN without odometry
float32 required_deceleration  # m/s^2 beyond our present braking, after the reaction time; infinite when too late
bool approximate  # The metres rest on a guessed camera geometry
string[] sensors  # Those used: camera or detections, radar, odom, lane
