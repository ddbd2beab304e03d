"""Bulk-index documents that get their tags on the way: python ingest.py URL INDEX SERVER < products.jsonl

SERVER is the address of `pictag serve --annotate INDEX`, and PICTAG_TOKEN its token. Each line has an `id`.
"""

import json
import os
import sys
from itertools import islice

from shop import send

url, index, server = sys.argv[1:]
signed = {"Authorization": f"Bearer {os.environ['PICTAG_TOKEN']}"}
while documents := [json.loads(line) for line in islice(sys.stdin, 50)]:
    ids = [document.pop("id") for document in documents]
    batch = json.dumps({"documents": documents, "ids": ids})
    tagged = send("POST", f"{server.rstrip('/')}/api/annotate", batch, signed)
    for failure in tagged["failures"]:
        print(f"{ids[failure['position']]} has no tags: {failure['reason']}")
    lines = [
        own
        for id, document in zip(ids, tagged["documents"], strict=True)
        for own in ({"index": {"_id": id}}, document)
    ]
    answer = send("POST", f"{url}/{index}/_bulk", "".join(json.dumps(line) + "\n" for line in lines))
    print(f"{sum('error' not in item['index'] for item in answer['items'])} indexed")
