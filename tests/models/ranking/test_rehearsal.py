import pytest

from competencerank import Ranker
from competencerank.compiled import kernels
from competencerank.ranking import rehearsal


@pytest.mark.parametrize("part", [rehearsal._solve, rehearsal._count, rehearsal._score])
def test_it_compiles_only_what_a_board_needs(part, monkeypatch):
    ranker = Ranker()
    ranker.add([{"kind": "reply", "time": 1e9, "actor": f"a{n % 7}", "target": f"a{n % 5}"} for n in range(30)])
    ranker.board()
    loaded, load = [], kernels.load
    monkeypatch.setattr(kernels, "load", lambda *request: loaded.append(request[1]) or load(*request))
    part()
    assert set(loaded) <= {"_fill_keys"}  # For its own texts.
