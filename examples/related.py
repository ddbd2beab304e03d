"""Relate the values of a keyword field by NGD: python related.py URL INDEX"""

import sys

import dcmrm

url, index = sys.argv[1:]
for relation in dcmrm.related_words(url, index, "labels", "red"):
    print(f"{relation.word}: NGD {relation.ngd:.2f}, together on {relation.f_xy} of {relation.total}")
print("red and winter:", dcmrm.ngd(url, index, "labels", "red", "winter"))
