from dcmrm.engine.models import Models
from pictag.tagging import basis


def test_a_large_collection_learns_again_only_for_a_lesson_or_real_growth(library, monkeypatch):
    monkeypatch.setattr(basis, "_SMALL_COLLECTION", 10)
    for seed in range(30):
        library.add(f"{seed}.jpg", seed=seed, keywords=["cat"] * (seed < 3))

    def learnt_from():
        library.index(top=1)
        return Models(library.collection.store.state).head().basis["photos"]

    assert learnt_from() == 30
    library.add("a.jpg", seed=100)
    assert learnt_from() == 30
    assert library.tags("a.jpg") == ["cat"]
    library.add("b.jpg", seed=101)
    assert learnt_from() == 32
    library.add("c.jpg", seed=102, keywords=["dog"])
    assert learnt_from() == 33
