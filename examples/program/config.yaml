experiments:
  ring:
    simulator:
      command: awk -f examples/program/market.awk -v cost={cost} -v out={payoffs} {actions}
      parameters: {cost: 1}
      players: 8
      bounds: [1, 3]
      samples: 60
      timeout: 10
