"""What keeping answers costs beyond the simulator's own time, for one that is instant.

python benchmarks/simulator_overhead.py
"""

import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from gamelearn import query_simulator

CASES = {
    "function, batches of 25": {"function": "sim.py:payoffs", "samples": 20_000},
    "function, one at a time": {"function": "sim.py:payoffs", "samples": 1000, "batch": 1},
    "function with a timeout": {"function": "sim.py:payoffs", "samples": 1000, "timeout": 60},
    "command": {"command": "cp {actions} {payoffs}", "samples": 500},
}

for name, settings in CASES.items():
    with TemporaryDirectory() as folder, chdir(folder):
        Path("sim.py").write_text("def payoffs(actions):\n    return actions[:, :, 0]")
        start, cpu = time.perf_counter(), time.process_time()
        query_simulator(**settings, players=20)
        each = 1000 / settings["samples"]
        print(
            f"{name}: {each * (time.perf_counter() - start):.3f} ms for a joint action, "
            f"{each * (time.process_time() - cpu):.3f} ms of this process's CPU"
        )
