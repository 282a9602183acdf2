"""What the results of play hold. The four kinds of point share their variables, under a prefix each."""

from gamelearn.model.schema import Variable

KINDS = {
    "": (("equilibrium",), "at the equilibrium"),
    "team_": ((), "at the team optimum"),
    "what_if_": (("scenario",), "in the scenario"),
    "baseline_": ((), "at the baseline"),
}

_OF_POINTS = {
    "action": (("player", "decision"), "action"),
    "payoff": (("player",), "payoff"),
    "regret": (("player",), "gain from the best move alone"),
    "total": ((), "sum of the known payoffs"),
    "gain": ((), "total payoff less that at the first equilibrium"),
    "gain_over_baseline": ((), "total payoff less that at the baseline"),
    "supported": ((), "the samples pin the payoffs down"),
    "regret_high": (("player",), "what the true regret stays below 9 times in 10"),
    "action_interval": (("player", "decision", "bound"), "90% interval of the action"),
    "payoff_interval": (("player", "bound"), "90% interval of the payoff"),
    "total_interval": (("bound",), "90% interval of the total payoff"),
    "gain_interval": (("bound",), "90% interval of the gain"),
    "gain_over_baseline_interval": (("bound",), "90% interval of the gain over the baseline"),
    "true_payoff": (("player",), "payoff in the true game or the simulator"),
    "true_regret": (("player",), "regret in the true game"),
    "true_total": ((), "total payoff in the true game or the simulator"),
    "true_gain": ((), "gain in the true game or the simulator"),
    "true_gain_over_baseline": ((), "gain over the baseline in the true game or the simulator"),
    "check": ((), "agrees, failed, or outside its interval"),
}

VARIABLES = {
    prefix + name: Variable((*first, *dims), f"{meaning}, {place}")
    for prefix, (first, place) in KINDS.items()
    for name, (dims, meaning) in _OF_POINTS.items()
} | {
    "is_equilibrium": Variable(
        ("equilibrium",), "no free player gains by moving; else the point of least regret"
    ),
    "stable": Variable(("equilibrium",), "it is supported, and best responses lead back after a small push"),
    "isolated": Variable(("equilibrium",), "false where it stands for a continuum of equilibria"),
    "role": Variable(("player",), "plays, held, indifferent, constant action, or unknown payoff"),
    "verdict": Variable((), "what the search for equilibria found, in words"),
    "price_of_anarchy": Variable((), "team optimum's total payoff over that of the worst equilibrium found"),
    "anarchy_reason": Variable((), "why the price of anarchy is undefined"),
    "what_if_is_equilibrium": Variable(("scenario",), "no free player gains by moving, in the scenario"),
    "what_if_held": Variable(("scenario", "player"), "the scenario fixes this player's action"),
    "what_if_verdict": Variable(("scenario",), "what the search found in the scenario, in words"),
    "uncertainty": Variable((), "what the intervals mean; empty where there are none"),
    "owner": Variable(("player",), "who sets the player's action, and whose regret it shows"),
    "advice": Variable((), "team optimum, baseline, or empty where the samples support neither"),
    "checked_in": Variable((), "true game, simulator, or empty where the points were not checked"),
}
