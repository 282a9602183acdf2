# The paper's claims, one experiment each. docs/guarantees.md shows and discusses the results.
#
#   snakemake --configfile studies/guarantees.yaml
#   python studies/figures.py
seed: 0
experiments:
  # Samples should grow with log n. Small games get more replicates, since each has fewer players to count.
  players_25: &players
    <<: &plain {equilibria: false, report: false}
    game: {players: 25, in_degree: 5, utility: smooth}
    estimator: {method: lasso}
    replicates: 12
    sweep: {oracle.samples: [150, 200, 250, 300, 350, 400, 475, 550, 650, 800]}
  players_100: {<<: *players, game: {players: 100, in_degree: 5, utility: smooth}, replicates: 6}
  players_400: {<<: *players, game: {players: 400, in_degree: 5, utility: smooth}, replicates: 4}
  players_1600: {<<: *players, game: {players: 1600, in_degree: 5, utility: smooth}, replicates: 3}

  # What else sets the number of samples.
  in_degree:
    <<: *plain
    game: {players: 100, utility: smooth}
    estimator: {method: lasso}
    replicates: 4
    sweep:
      game.in_degree: [2, 4, 8, 16]
      oracle.samples: [100, 140, 200, 280, 400, 560, 800, 1130, 1600, 2260]
  sigma:
    <<: *plain
    game: {players: 100, in_degree: 3, utility: smooth}
    estimator: {method: lasso}
    replicates: 4
    sweep:
      oracle.sigma: [0, 0.5, 1, 2]
      oracle.samples: [140, 200, 280, 400, 560, 800, 1130, 1600, 2260]
  noise:
    <<: *plain
    game: {players: 100, in_degree: 3, utility: sparse}
    oracle: {sigma: 1}
    estimator: {method: lasso}
    replicates: 4
    sweep:
      oracle.noise: [gaussian, uniform, two_point, multinomial, log_concave, mixture]
      oracle.samples: [400, 560, 680, 800, 1130]
  tail:
    <<: *plain
    game: {players: 100, in_degree: 3, utility: sparse}
    estimator: {method: lasso}
    replicates: 4
    sweep:
      game.tail: [0, 0.5, 1, 2]
      oracle.samples: [200, 280, 400, 560, 800, 1130, 1600, 2260, 3200]

  # The error should fall as 1/√N, until it meets what the truncation leaves out.
  truncation:
    <<: *plain
    game: {players: 20, in_degree: 3, utility: smooth}
    estimator: {method: lasso}
    replicates: 4
    sweep:
      estimator.order: [2, 4, 12]
      oracle.samples: [400, 1600, 6400, 25600]

  # Equation 26 beside the default penalty (null), up to enough samples for it to succeed.
  equation_26:
    <<: *plain
    game: {players: 20, in_degree: 3, utility: sparse}
    estimator: {method: lasso}
    certificate: true
    replicates: 4
    sweep:
      estimator.penalty: [null, theory]
      oracle.samples: [100, 200, 280, 400, 800, 1600, 6400, 12800, 25600, 36000, 51200, 102400]

  methods:
    <<: *plain
    game: {players: 100, in_degree: 5}
    replicates: 4
    sweep:
      game.utility: [smooth, classic, sparse]
      estimator.method: [lasso, auto]
      oracle.samples: [70, 100, 120, 140, 200, 280, 400, 560, 800]

  # Correlated actions break mutual incoherence.
  incoherence:
    <<: *plain
    game: {players: 50, in_degree: 3, utility: sparse}
    oracle: {design: correlated}
    certificate: true
    replicates: 4
    sweep:
      oracle.correlation: [0, 0.3, 0.5, 0.7, 0.9]
      estimator.method: [lasso, auto]
      oracle.samples: [200, 800, 3200]

  designs:
    <<: *plain
    game: {players: 50, in_degree: 3, utility: linear_quadratic}
    replicates: 4
    sweep:
      oracle.design: [uniform, space_filling, correlated, equilibrium]
      estimator.method: [lasso, auto]
      oracle.samples: [35, 50, 70, 100, 140, 200, 400, 800, 1600]
