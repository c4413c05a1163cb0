import numpy as np

from rfair_sql._db.udfs import compiled


def test_the_loops_compile_where_no_folder_can_hold_their_cache(monkeypatch):
    def read_only(*_, **__):
        raise PermissionError

    monkeypatch.setattr("os.makedirs", read_only)
    loop = compiled._compiled(compiled.against_each.py_func)
    one = np.ones(1)
    assert loop(3.0, 0.0, 0, one, one, np.ones(1, np.int64), one) == (2.0, 2.0)
