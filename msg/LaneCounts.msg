# A lane's state and counts. It comes with each change, and once a second. Each array of four is for
# the loop, shield, correlation and coupler, in that order. A number that is not known is NaN.

uint8 STATUS_OK=0
uint8 STATUS_STALE=1        # No sensor is being heard
uint8 STATUS_DARK=2         # The camera is the only sensor, and its picture is black
uint8 STATUS_OVEREXPOSED=3  # Likewise, white
uint8 STATUS_NOISY=4        # Likewise, noise
uint8 STATUS_SMEARED=5      # Likewise, smeared or covered
uint8 STATUS_FROZEN=6       # Likewise, the same picture keeps coming

uint8 ABSENT=0  # The states of GateSignals
uint8 CLEAR=1
uint8 OCCUPIED=2

uint8 SENSOR_NONE=0      # The lane has never had this sensor
uint8 SENSOR_OK=1
uint8 SENSOR_QUIET=2     # No message for a whole interval; its last state still holds
uint8 SENSOR_SILENT=3    # Its messages have stopped, or say ABSENT; it is not used
uint8 SENSOR_LEFT_OUT=4  # The others contradict it, or its picture is faulty; it is not used

std_msgs/Header header  # The time on the sensors' clock, and the input's frame
string lane_id  # The lane's name
string run_id  # That of the passages being published
uint8 status  # STATUS_OK, or why nothing can be counted now
string reason  # The status in words; empty when OK
bool occupied  # A vehicle is in the lane
uint64 total  # Vehicles so far; with a journal, over all runs
uint32 current_count  # Vehicles that have left since the last interval ended
uint8[4] sensor_states  # ABSENT, CLEAR or OCCUPIED, as each is used
uint8[4] sensor_statuses  # SENSOR_NONE to SENSOR_LEFT_OUT
float32[4] camera_region  # Left, top, right and bottom, 0 to 1 of the picture; NaN with no camera

# The last interval that has ended
uint64 interval_sequence  # Counts a run's intervals from 1; 0 until one has ended
builtin_interfaces/Time interval_start
float64 interval_length  # s; less than usual where the input ended or the length was changed
uint32 interval_count  # Vehicles that left in it
float32 interval_occupancy  # 0 to 1: the share of interval_watched with a vehicle in the lane
float64 interval_watched  # s in which a loop, shield or correlation signal was in use
float64[4] interval_silent  # s in which each sensor was quiet or silent, or the node was not running
float64[4] interval_left_out  # s in which each sensor was left out
