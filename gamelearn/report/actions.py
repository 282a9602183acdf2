"""What each player should play: the rows of `actions.csv`, which the page also shows."""

import numpy as np
import pandas as pd

from gamelearn.files.escapes import protect
from gamelearn.graph.export import actions_table
from gamelearn.model.schema import names
from gamelearn.report.subject import Subject
from gamelearn.report.words import rounded
from gamelearn.seek.tables import found_table
from gamelearn.store.result import Result

WRITTEN, SHOWN = 7, 4  # digits in the file and the page: of an action's scale, or of any other number
ACTIONS = ("baseline", "equilibrium", "team_optimum", "advice")  # how the columns of actions start


def actions(subject: Subject, digits: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The rows of one replicate, and the positions of their players and decisions."""
    play = subject.play if subject.found is None else subject.found
    assert play is not None
    table = actions_table(play) if subject.found is None else found_table(play)
    player = pd.Index(names(play)).get_indexer(table["player"])
    labels = play.get("decision_name", play["decision"]).values.reshape(-1, play.sizes["decision"])
    labels = labels.astype(object)
    decision = (labels[player % len(labels)] == table["decision"].to_numpy(object)[:, None]).argmax(axis=1)
    scale = subject.action_scale[player, decision]
    for name in table.loc[:, "player":].select_dtypes(float):
        table[name] = rounded(table[name].to_numpy(), digits, scale * name.startswith(ACTIONS))
    if subject.found is None:
        table["status"] = subject.estimate["status"].values[0][player]
        if set(role := play["role"].values[0]) != {"plays"}:
            table["role"] = role[player]
    return table, player, decision


def actions_file(result: Result) -> pd.DataFrame:
    """Of all replicates, under the names of the user's table."""
    subjects = [Subject(result, number) for number in range(len(result.fits))]
    table = pd.concat(
        [actions(subject, WRITTEN)[0] for subject in subjects], keys=range(len(subjects)), names=["replicate"]
    )
    table, estimate = table.reset_index("replicate", drop=len(subjects) == 1), subjects[0].estimate
    if estimate.sizes["decision"] == 1 and "decision_name" not in estimate:
        table["decision"] = estimate.attrs.get("action_name", "action")
    given = {key: np.ravel(subjects[0].table.get(key, key)).tolist() for key in ("player", "decision")}
    own = {key: protect(name) for key, (name, *more) in given.items() if not more and name not in table}
    return table.rename(columns=own)
