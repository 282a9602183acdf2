experiments:
  rose:
    simulator:
      function: examples/wind_farm/rose.py:power
      players: 25
      bounds: [-25, 25]  # yaw, in degrees
      seek: team_optimum
      samples: 712  # for all winds together
      conditions:
        direction: [250, 255, 260, 265, 270, 275, 280, 285, 290]  # degrees
        speed: [6, 8, 10, 12]  # m/s
