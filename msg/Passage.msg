# One vehicle has passed through a lane.

std_msgs/Header header  # When the vehicle left, and the input's frame
string lane_id  # The lane's name
string run_id  # New each time that the detector starts
uint64 sequence  # From 1, or on from the lane's journal. Lane, run and sequence together are unique
builtin_interfaces/Time start  # When the vehicle came
builtin_interfaces/Time end  # When the vehicle left
float32 confidence  # 0 to 1
string[] sensors  # Which were used: "loop", "shield", "correlation", "coupler"
