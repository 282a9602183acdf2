# Run `snakemake` in this folder, then open results/demo/report.html.
# Every setting has a default, except the source of data. `gamelearn settings` lists them all.
seed: 0

experiments:
  # A generated game: the truth is known, so the result is scored.
  demo:
    game: {players: 30, in_degree: 3, utility: linear_quadratic}
    oracle: {samples: 300, noise: gaussian, sigma: 0.3}
    # estimator: {method: lasso, penalty: 0.3}   # the paper's; the default is `auto`
    # replicates: 3
    # sweep: {oracle.samples: [50, 100, 200]}

  # Your own function, from actions (batch, player, decision) to payoffs (batch, player). It is asked in rounds
  # until the answer is checked, or `samples` calls are spent. Without `seek`, it is asked one fixed design.
  # my_model:
  #   simulator:
  #     function: sim.py:payoffs
  #     players: [a, b, c]
  #     bounds: [-1, 1]
  #     seek: equilibrium   # or team_optimum, or graph
  #     samples: 300

  # Your own table, with the columns sample, player, action, payoff. next.csv says what to try next.
  # my_table:
  #   table: {path: plays.csv}
