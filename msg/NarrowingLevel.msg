# How far piled snow narrows the road. A number that is not known is NaN.

uint8 UNKNOWN=0
uint8 LEVEL_1=1  # Not narrowed, whether the road is bare or white
uint8 LEVEL_2=2  # Narrowed, but vehicles can still pass each other
uint8 LEVEL_3=3  # Narrowed so far that vehicles cannot pass each other

uint8 STATUS_OK=0
uint8 STATUS_STALE=1        # The input has stopped
uint8 STATUS_DARK=2         # The picture is black
uint8 STATUS_OVEREXPOSED=3  # The picture is white
uint8 STATUS_NOISY=4        # The picture is noise
uint8 STATUS_SMEARED=5      # The picture is smeared or covered
uint8 STATUS_FROZEN=6       # The same picture keeps coming
uint8 STATUS_UNFAMILIAR=7   # The picture is unlike any that the model knows
uint8 STATUS_UNCERTAIN=8    # The input is usable, but the model cannot tell

std_msgs/Header header  # The input's stamp and frame; the base frame where free_width is given
uint8 level  # UNKNOWN, or LEVEL_1 to LEVEL_3
uint8 status  # STATUS_OK, or why there is no answer
string reason  # The status in words; empty when OK
float32 confidence  # 0 to 1: the probability of level
float32[3] probabilities  # 0 to 1, for LEVEL_1 to LEVEL_3
string[] cue_names  # The cues behind the answer
float32[] cue_confidences  # 0 to 1: each cue's probability of level; NaN if it failed
float32 free_width  # m between the snow banks; NaN unless a bank is seen on both sides
bool approximate  # The camera's height or lens is a guess, so free_width is too
float64 latitude  # Degrees north, WGS 84
float64 longitude  # Degrees east, WGS 84
