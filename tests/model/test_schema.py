import numpy as np

from gamelearn.model.schema import Variable, build, join

VARIABLES = {"effect": Variable(("control", "slot"), "effect", 0.0), "count": Variable(("control",), "count")}


def test_replicates_are_joined_by_name_and_padded_by_position():
    parts = [
        build(VARIABLES, {"effect": [[1.0], [2.0]], "count": [1, 2]}, {"control": ["b", "c"]}),
        build(VARIABLES, {}, replicate=1),
        build(
            VARIABLES, {"effect": [[3.0, 4], [5, 6]], "count": [3, 4]}, {"control": ["a", "b"]}, replicate=2
        ),
    ]
    joined = join(parts, "replicate").sel(control=["a", "b", "c"])
    np.testing.assert_array_equal(joined["count"], [[-1, 1, 2], [-1, -1, -1], [3, 4, -1]])
    np.testing.assert_array_equal(
        joined["effect"][[0, 2]], [[[0, 0], [1, 0], [2, 0]], [[3, 4], [5, 6], [0, 0]]]
    )
    assert joined["control"].long_name == "control"
