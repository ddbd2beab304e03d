import random
from collections import Counter
from itertools import permutations

from dcmrm.engine import counts


def test_counts_equal_brute_force_on_several_shards(new_store, monkeypatch):
    monkeypatch.setattr(counts, "_MAX_BUCKETS", 150)
    chance, words = random.Random(0), [f"word.{number}" for number in range(200)]
    texts = new_store(shards=3).texts
    said = [set(chance.choices(words[:60], [1 / rank for rank in range(1, 61)], k=5)) for _ in range(600)]
    texts.put({"id": str(number), "words": sorted(own)} for number, own in enumerate(said))
    texts.refresh()
    rows = {word: row for row, word in enumerate(words) if row != 3}
    counted = counts.count_words(texts, "words", rows)
    known = [[rows[word] for word in own if word in rows] for own in said]
    assert counted.total == 600
    assert counted.single == Counter(row for own in known for row in own)
    assert counted.pairs == Counter(pair for own in known for pair in permutations(own, 2))

    texts.put([{"id": "all", "words": words}])
    texts.refresh()
    assert counts.count_terms(texts, "words") == Counter(word for own in [*said, words] for word in own)
