"""What a result says, in plain words. The report opens with it, and the terminal shows the same."""

import numpy as np
import xarray as xr

from gamelearn.report import advice, search
from gamelearn.report.subject import SETTLED, Subject
from gamelearn.report.words import arrow, count, fitted_name, number, percent, setting


def headline(subject: Subject) -> str:
    if subject.found is not None:
        return search.headline(subject.found)
    edges, players = len(subject.edges), subject.estimate.sizes["player"]
    return (
        f"Found {count(edges, 'edge') if edges else 'no edges'} among {count(players, 'player')}, "
        f"from {count(subject.samples.sizes['sample'], 'sample')}."
    )


def scope(subject: Subject) -> str:
    """Which fit the details are of, where there are several."""
    point, replicates = subject.result.point, len(subject.result.fits)
    parts = [f"the first of {replicates:,} replicates"] if replicates > 1 else []
    parts += [f"the sweep's last point ({setting(point)})"] if point else []
    return f"Details are of {' at '.join(parts)}." if parts else ""


def answer(subject: Subject) -> dict[str, str]:
    """Sentences by topic."""
    topics = {
        "Graph": _graph(subject),
        "Accuracy": _accuracy(subject),
        "Fit": _fit(subject),
    }
    if (play := subject.play) is not None:
        topics = {"Check": advice.check(play)} | topics | advice.topics(play)
    if subject.found is not None:
        topics = search.topics(subject.found) | topics
    if subject.next is not None:
        topics["Next"] = search.next_trials(subject.next)
    if subject.certificate is not None:
        topics["Guarantees"] = _guarantees(subject.certificate)
    return {topic: text for topic, text in topics.items() if text}


def _graph(subject: Subject) -> str:
    edges, players = subject.edges, subject.estimate.sizes["player"]
    if edges.empty:
        return ""
    degrees, top = edges["target"].value_counts(), edges.iloc[0]
    whose = "Every player is" if len(degrees) == players else count(len(degrees), "player is", "players are")
    low, high = degrees.min(), degrees.max()
    others = count(low, "other") if low == high else f"{low:,} to {high:,} others"
    return (
        f"{whose} affected by {others}. The strongest edge is {arrow(top['source'], top['target'])}, "
        f"which moves the {fitted_name(subject.estimate)} by {number(top['strength'])} (one sd)."
    )


def _accuracy(subject: Subject) -> str:
    rows = subject.scores
    if "true_edges" not in rows:
        return ""
    mean = rows.mean()
    # Where a known graph gives shares, its weak edges are neither required nor false.
    weak = mean["edges"] - mean["found_edges"] - mean["false_edges"]
    kind = "true" if "game" in subject.result else "strong" if weak > 1e-6 else "known"
    text = f"On average over {len(rows):,} replicates, found" if len(rows) > 1 else "Found"
    text += f" {number(mean['found_edges'])} of {count(mean['true_edges'], f'{kind} edge')}"
    text += f", {count(weak, 'weak but real one')}," if kind == "strong" else ""
    text += f" and {count(mean['false_edges'], 'false one') if mean['false_edges'] else 'no false ones'}"
    text += f" (precision {percent(mean['precision'])}, recall {percent(mean['recall'])})."
    if mean["exact_graph"] == 1:
        return text + (" The graph is exact." if kind != "strong" else "")
    return f"{text} {percent(mean['exact_players'])} of players have exactly the right neighbours."


def _fit(subject: Subject) -> str:
    parts = []
    if "r2" in subject.estimate and np.isfinite(r2 := subject.estimate["r2"].values).any():
        parts.append(f"The median player's out-of-sample R² is {number(np.nanmedian(r2))}.")
    if "detectable" in subject.estimate:
        weakest = np.median(subject.estimate["detectable"].fillna(np.inf).values)  # NaN: any edge could hide
        if np.isfinite(weakest):
            parts.append(f"For a typical player, edges weaker than {number(weakest, 2)} may be missed.")
    if "utility_error" in subject.scores and np.isfinite(error := subject.scores["utility_error"].mean()):
        parts.append(f"Learned payoffs differ from the true ones by {percent(error)} of their sd.")
    if subject.curve is not None and subject.curve["verdict"].item() == SETTLED:
        parts.append(subject.curve["explanation"].item())
    return " ".join(parts)


def _guarantees(certificate: xr.Dataset) -> str:
    witness, certified, signs = (
        percent(certificate[name].values.mean()) for name in ("witness", "certified", "sign_recovery")
    )
    return (
        f"The lasso provably has no false coefficient for {witness} of players, and provably every sign "
        f"right for {certified}. In fact every sign is right for {signs}."
    )
