experiments:
  pricing:
    table:
      path: examples/pricing/plays.csv
      sample: week
      player: cafe
      action: price
      payoff: profit
      controls: [season, advert]
      truth: examples/pricing/edges.csv
