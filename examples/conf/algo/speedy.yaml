_target_: speedy.SpeedyQ
momentum: 0.1
