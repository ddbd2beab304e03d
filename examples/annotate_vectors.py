"""Spread the labels of some products to the rest, by vectors of any model: python annotate_vectors.py URL INDEX"""

import sys

import dcmrm

url, index = sys.argv[1:]
report = dcmrm.annotate(url, index, dcmrm.Fields(vector="photo.embedding", keywords=["labels"]))
print(f"{report.updated} products tagged, learnt from {report.examples}")
