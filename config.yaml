# `make run` runs these. Every setting is in docs/settings.md.
seed: 0

experiments:
  demo:
    game: {players: 100, in_degree: 5, utility: smooth}
    oracle: {samples: 400, noise: gaussian, sigma: 0.3}

  wind_farm:
    table: {path: data/horns_rev/samples.csv, truth: data/horns_rev/influence.csv}
    positions: data/horns_rev/layout.csv
