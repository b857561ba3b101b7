# One road user and its motion, in the base frame. A number that is not known is NaN.

uint8 UNKNOWN=0
uint8 CAR=1
uint8 TRUCK=2
uint8 BUS=3
uint8 TWO_WHEELER=4
uint8 PERSON=5
uint8 TRAFFIC_LIGHT=6

uint32 track_id  # As in Vehicle
uint8 object_class  # UNKNOWN, or CAR to PERSON
float32 score  # 0 to 1
float32[4] box  # Pixels: left, top, right, bottom
float32 age  # s since it was first seen
bool radar  # Its range is the radar's

geometry_msgs/Point position  # m: the middle of its near side, on the road
float32[3] covariance  # m^2: xx, xy and yy of the position
geometry_msgs/Vector3 velocity  # m/s at which the position changes, so relative to us
float32[3] velocity_covariance  # m^2/s^2: xx, xy and yy of either velocity
geometry_msgs/Vector3 ground_velocity  # m/s over the ground. NaN without odometry
float32 acceleration  # m/s^2 along `facing`: over the ground with odometry, else relative to us
float32 acceleration_variance  # m^2/s^4

float32 facing  # rad from the x axis to the way that the camera looks. Not the object's heading
float32 length  # m along `facing`, beyond the position: the usual one of its class
float32 width  # m across `facing`
float32 height  # m
