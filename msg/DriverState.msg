# What the driver is doing, and whether to warn them. A number that is not known is NaN.
# The alert also works from the face, so it holds while activity is UNKNOWN and status is not OK.
# Only camera_unusable says that the driver is not being watched.

uint8 UNKNOWN=0
uint8 SAFE=1
uint8 TEXTING_RIGHT=2  # Left and right are the driver's own
uint8 PHONE_RIGHT=3
uint8 TEXTING_LEFT=4
uint8 PHONE_LEFT=5
uint8 RADIO=6
uint8 DRINKING=7
uint8 REACHING_BEHIND=8
uint8 HAIR_MAKEUP=9
uint8 TALKING=10  # To a passenger

uint8 ALERT_NONE=0
uint8 ALERT_NOTICE=1
uint8 ALERT_WARNING=2
uint8 ALERT_CRITICAL=3

uint8 CAUSE_NONE=0
uint8 CAUSE_LONG=1          # One long distracting activity
uint8 CAUSE_REPEATED=2      # Many short ones
uint8 CAUSE_LOOKING_AWAY=3  # The head was turned from the road, for long or often
uint8 CAUSE_PHONE=4         # A phone was held near the face, for long or often
uint8 CAUSE_EYES_CLOSED=5   # The eyes stayed shut
uint8 CAUSE_DROWSY=6        # The eyes were shut for much of the last minute

uint8 STATUS_OK=0
uint8 STATUS_STALE=1        # The input has stopped
uint8 STATUS_DARK=2         # The picture is black
uint8 STATUS_OVEREXPOSED=3  # The picture is white
uint8 STATUS_NOISY=4        # The picture is noise
uint8 STATUS_SMEARED=5      # The picture is smeared or covered
uint8 STATUS_FROZEN=6       # The same picture keeps coming
uint8 STATUS_UNFAMILIAR=7   # The picture is unlike any that the model knows
uint8 STATUS_UNCERTAIN=8    # The input is usable, but the model cannot tell

std_msgs/Header header  # The input's stamp and frame
uint8 activity  # UNKNOWN, or SAFE to TALKING
uint8 status  # STATUS_OK, or why the activity is UNKNOWN. It says nothing of the alert
string reason  # The status in words, and whether the alert works from the face; empty when OK
float32 confidence  # 0 to 1: the probability of activity
float32[10] probabilities  # 0 to 1, for SAFE to TALKING
uint8 alert  # ALERT_NONE to ALERT_CRITICAL
uint8 alert_cause  # CAUSE_NONE to CAUSE_DROWSY
float32 time_distracted  # s that the present distraction has lasted
bool camera_unusable  # Neither the face nor the activity has been seen for long enough to tell the driver
