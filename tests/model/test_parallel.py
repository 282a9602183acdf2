import threading

import pytest
from threadpoolctl import ThreadpoolController

from gamelearn.model import parallel


@pytest.mark.parametrize(("asked", "threads"), [("", 3), ("2", 2), ("1", 1)])
def test_the_cores_are_used_where_no_blas_is_seen(monkeypatch, asked, threads):
    monkeypatch.setattr(parallel, "_blas", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.setattr("os.cpu_count", lambda: 3)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    together = threading.Barrier(threads, timeout=60)

    def work(_):
        together.wait()
        return parallel.parallel_map(lambda _: threading.get_ident(), range(4), "nested")

    assert len({ident for idents in parallel.parallel_map(work, range(6), "") for ident in idents}) == threads
