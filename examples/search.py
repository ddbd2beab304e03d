"""Put the tags into a query of your own, after annotate_vectors.py: python search.py URL INDEX TEXT"""

import json
import sys

from shop import send

import dcmrm

url, index, text = sys.argv[1:]
tags = dcmrm.QueryBuilder(url, index)
query = {"bool": {"must": tags.clause(text), "filter": {"range": {"price": {"gte": 30}}}}}
for hit in send("POST", f"{url}/{index}/_search", json.dumps({"query": query}))["hits"]["hits"]:
    print(hit["_id"], *hit["_source"]["dcmrm"]["tags"])
