# One tracked road user. A number that is not known is NaN.

uint8 UNKNOWN=0
uint8 CAR=1
uint8 TRUCK=2
uint8 BUS=3
uint8 TWO_WHEELER=4
uint8 PERSON=5
uint8 TRAFFIC_LIGHT=6

uint32 track_id  # The same for as long as the object is followed
uint8 object_class  # UNKNOWN, or CAR to TRAFFIC_LIGHT
float32 score  # 0 to 1
float32[4] box  # Pixels: left, top, right, bottom
geometry_msgs/Point position  # m: where its near side meets the road. NaN for a traffic light
float32 width  # m, as seen from the camera
float32 height  # m
float32 closing_speed  # m/s, positive when it comes nearer
float32 time_to_collision  # s; infinite when it does not come nearer
