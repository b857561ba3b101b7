# The defaults. Copy this file, and keep the lines that you change.
# Written by `scripts/run scripts/describe-parameters`.
/**:
  ros__parameters:
    # Where networks run.
    device: "cpu"
    # CPU threads for each network.
    threads: 1
    # The frame of metres, angles and markers.
    base_frame: "base_link"
    # Metres from the road up to the lens. With 0, the height, pitch and yaw are estimated.
    # camera_height: 0.0
    # Metres that the lens is ahead of the base frame.
    # camera_x: 0.0
    # Metres that the lens is left of the base frame.
    # camera_y: 0.0
    # Radians that the camera looks down.
    # camera_pitch: 0.0
    # Radians that the camera looks left: 3.14 looks back.
    # camera_yaw: 0.0
    # Radians that the camera is turned clockwise, seen from behind: 3.14 is upside down.
    # camera_roll: 0.0
    # Correct the pitch from the road's horizon, over slopes and under braking.
    camera_follows_road: true
    # A camera_calibration YAML file, to use in place of CameraInfo.
    camera_calibration: ""
    # The pictures are image_rect, so CameraInfo's P holds.
    camera_rectified: false
    # Radians seen across, for a camera with no calibration. 0 guesses.
    camera_fov: 0.0
    # The radar's fields, where a guess is wrong: speed=intensity,strength=none.
    radar_fields: ""
    # From straight ahead to the radar's x axis, in rad, left positive.
    # radar_yaw: 0.0
    # Metres that the radar is ahead of the base frame. Unset: the camera's.
    # radar_x: 0.0
    # Metres that the radar is left of the base frame. Unset: the camera's.
    # radar_y: 0.0

    road_type:
      # Model folder. Empty for the default model.
      model: ""
      # Most frames judged a second, in Hz.
      rate: 5.0
      # Seconds without a frame before the answer is UNKNOWN.
      stale_after: 0.7
      # Seconds of identical frames before the answer is UNKNOWN.
      frozen_after: 0.75
      # Advised on a highway, in m/s.
      highway_speed: 30.5
      # Advised on a major road, in m/s.
      major_speed: 22.2
      # Advised in a city, in m/s.
      city_speed: 13.9
      # The most advised where snow narrows the road (level 2), in m/s.
      narrowed_speed: 11.1
      # The most advised where snow leaves no room to pass (level 3), in m/s.
      no_passing_speed: 5.6
      # The probability from which slower road types set the advice.
      plausible: 0.2
      # Seconds of UNKNOWN before the advice falls to the lowest speed.
      advice_hold: 3.0
      # Time constant that steadies the road type, in seconds.
      smoothing: 1.5
      # Most seconds between a frame and the scan fused with it.
      radar_age: 0.3

    narrowing:
      # Model folder. Empty for the default model.
      model: ""
      # Most frames judged a second, in Hz.
      rate: 5.0
      # Seconds without a frame before the answer is UNKNOWN.
      stale_after: 0.7
      # Seconds of identical frames before the answer is UNKNOWN.
      frozen_after: 0.75
      # Time constant that steadies the level and the width, in seconds.
      smoothing: 1.5
      # Most seconds between a frame and the position given with it.
      fix_age: 2.0

    vehicles:
      # Model folder. Empty for the default model.
      model: ""
      # Most frames judged a second, in Hz.
      rate: 1000.0
      # Seconds without a frame before the answer is UNKNOWN.
      stale_after: 0.7
      # Seconds of identical frames before the answer is UNKNOWN.
      frozen_after: 0.75
      # The score that starts a track.
      min_score: 0.4
      # Seconds that a hidden object keeps its id.
      memory: 1.0
      # Whose boxes: the model's, camera/front/detections', or (auto) ours until those come.
      detector: "auto"
      # The detections' class names, where they are not the usual ones: 15=person,train=none.
      detection_classes: ""
      # Take range and closing speed from the radar, if it comes.
      use_radar: true

    lane:
      # Model folder. Empty for the default model.
      model: ""
      # Most frames judged a second, in Hz.
      rate: 1000.0
      # Seconds without a frame before the answer is UNKNOWN.
      stale_after: 0.7
      # Seconds of identical frames before the answer is UNKNOWN.
      frozen_after: 0.75
      # The confidence that an edge needs.
      min_confidence: 0.15
      # Time constant that steadies heading and curvature, in seconds.
      smoothing: 0.3
      # Metres between the axles.
      wheelbase: 2.7
      # Metres to the point of the lane that the steering aims at.
      look_ahead: 12.0
      # Metres across the wheels.
      vehicle_width: 1.8
      # Seconds before a wheel reaches an edge that the warning starts.
      warning_time: 0.7
      # The speed below which no departure is warned of, in m/s.
      min_speed: 5.5

    collision:
      # Metres across the vehicle.
      width: 1.8
      # Metres that the vehicle's front is ahead of the lens.
      front: 0.0
      # Metres to stop short by.
      margin: 1.0
      # Seconds from a warning until the brakes act.
      reaction_time: 1.7
      # Warn when this much more braking would be needed by then, in m/s².
      warning_deceleration: 3.5
      # Critical when this much is needed after a third of that time, in m/s².
      critical_deceleration: 6.0
      # Warn of nothing that is more seconds away than this.
      horizon: 3.0
      # A slower approach, in m/s, is taken as the driver's intent.
      min_closing_speed: 2.0
      # Seconds that the evidence must hold before a warning.
      confirm_time: 0.25
      # Seconds that a warning outlasts its evidence.
      hold_time: 0.6

    attention:
      # Model folder. Empty for the default model.
      model: ""
      # Most frames judged a second, in Hz.
      rate: 30.0
      # Seconds without a frame before the answer is UNKNOWN.
      stale_after: 0.7
      # Seconds of identical frames before the answer is UNKNOWN.
      frozen_after: 0.75
      # Which face in the picture is the driver's. auto takes the largest and most central.
      driver_side: "auto"
      # Seconds in one pose, while moving, that make it the usual pose.
      learning_time: 10.0
      # Known speed, in m/s, below which the usual pose is not learned.
      moving_speed: 2.0

    driver:
      # Model folder. Empty for the default model.
      model: ""
      # Most frames judged a second, in Hz.
      rate: 30.0
      # Seconds without a frame before the answer is UNKNOWN.
      stale_after: 0.7
      # Seconds of identical frames before the answer is UNKNOWN.
      frozen_after: 0.75
      # Weighted seconds of one distraction for a notice.
      long_notice: 3.0
      # The same, for a warning.
      long_warning: 5.0
      # The same, for a critical alert.
      long_critical: 11.0
      # Seconds over which short distractions add up.
      repeated_window: 30.0
      # Weighted seconds in that window for a notice.
      repeated_notice: 10.0
      # The same, for a warning.
      repeated_warning: 15.0
      # The same, for a critical alert.
      repeated_critical: 20.0
      # Seconds of attention seen before an alert clears.
      hold: 2.0
      # Known speed, in m/s, below which no alert is given.
      min_speed: 5.5
      # Seconds with neither face nor activity before the camera is unusable.
      unusable_after: 8.0
      # Seconds with the eyes shut for a warning.
      closed_warning: 1.0
      # The same, for a critical alert.
      closed_critical: 3.0
      # Share of the last minute with closed eyes for a notice.
      perclos_notice: 0.2
      # The same, for a warning.
      perclos_warning: 0.35
      # Turn of the head from its usual pose that is looking away.
      away_yaw_degrees: 35.0
      # The same, for looking down.
      away_pitch_degrees: 22.0
      # Known speed, in m/s, below which a look to the side counts half.
      junction_speed: 8.0
      # Weighted seconds for each second of looking away.
      weight_looking_away: 1.0
      # Weighted seconds for each second of texting.
      weight_texting: 1.0
      # Weighted seconds for each second of a hand-held call, or a phone near the face.
      weight_phone: 0.75
      # Weighted seconds for each second of working the radio.
      weight_radio: 0.5
      # Weighted seconds for each second of drinking.
      weight_drinking: 0.5
      # Weighted seconds for each second of reaching behind.
      weight_reaching_behind: 1.0
      # Weighted seconds for each second of hair or make-up.
      weight_hair_makeup: 0.5
      # Weighted seconds for each second of talking to a passenger.
      weight_talking: 0.0
      # Time constant that steadies the activity, in seconds.
      smoothing: 0.3
      # The wheel is on the right of the car.
      right_hand_drive: false

    passage:
      # Model folder. Empty for the default model.
      model: ""
      # The channel to read from a controller's event log; -1 for all.
      log_channel: -1
      # The lane to read from a log of several, by its id.
      log_lane: ""
      # Frames a second in a log that counts frames.
      log_frame_rate: 25.0
      # How a log means a date such as 01/02/2024.
      log_dates: "unstated"
      # The lane's zone, such as Europe/Berlin: that of a log's times that name none, and of the counts and the report. Empty for UTC.
      time_zone: ""
      # The lane's name in each Passage and LaneCounts.
      lane_id: ""
      # Seconds in each interval of the counts.
      interval: 900.0
      # The SQLite file in which the node keeps the lane's passages. Empty for none; gate.launch.py sets it.
      journal: ""
      # Megabytes past which the journal drops its oldest passages.
      journal_size: 256
      # Seconds without a message after which a sensor is left out. 0 for sensors that send only on change.
      heartbeat: 0.0
      # Leave out a sensor that the others keep contradicting.
      check_sensors: true
      # The least change of a raw inductance that is a vehicle, as a share of its baseline.
      inductance_threshold: 0.002
      # A vehicle lowers the raw value. False for a frequency, which it raises.
      inductance_falls: true
      # The part of the gate camera's picture that a vehicle covers: left, top, right and bottom, as shares of its size.
      camera_region: "0.4,0.4,0.6,0.6"
