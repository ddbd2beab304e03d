import hashlib

import pytest


@pytest.mark.parametrize("page_size", [1, 3, 50, 500])
def test_a_scan_gives_each_match_once_in_order_whatever_the_ids(new_store, page_size):
    texts = new_store(shards=2).texts
    ids = [hashlib.sha256(bytes([number])).hexdigest() for number in range(90)] + [
        "!",
        "80000000",
        "zebra",
        "東",
    ]
    texts.put({"id": own, "words": ["wanted"] * (number != 7)} for number, own in enumerate(ids))
    texts.refresh()
    scanned = [document.id for document in texts.scan({"term": {"words": "wanted"}}, page_size)]
    assert scanned == sorted(ids[:7] + ids[8:])
