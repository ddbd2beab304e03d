import threading

import pytest

from pictag.media.formats.pixels import MAX_DECODE_BYTES, MemoryBudget
from pictag.media.read import UnreadablePhoto


def enters(budget, size):
    entered = threading.Event()

    def reserve():
        with budget.reserve(size):
            entered.set()

    threading.Thread(target=reserve, daemon=True).start()
    return entered


def test_small_decodes_share_the_budget_and_one_above_it_runs_alone():
    budget = MemoryBudget(100)
    with budget.reserve(40):
        assert enters(budget, 60).wait(10)
        large = enters(budget, 500)
        assert not large.wait(0.05)
    assert large.wait(10)


def test_a_failed_decode_gives_its_memory_back():
    budget = MemoryBudget(100)
    with pytest.raises(EOFError), budget.reserve(100):
        raise EOFError
    assert enters(budget, 100).wait(10)


def test_a_decode_past_the_limit_is_refused():
    with pytest.raises(UnreadablePhoto, match="2 GB"), MemoryBudget(100).reserve(MAX_DECODE_BYTES + 1):
        pass
