"""Tag products by their image files, and undo it: python annotate_images.py URL INDEX FOLDER [ENCODER]"""

import sys

import dcmrm
from pictag.jobs.annotate import annotate
from pictag.jobs.collection import Collection

url, index, folder, *encoder = sys.argv[1:]
fields = dcmrm.Fields(image="photo.path", keywords=["labels"], tags="seen")
report = annotate(Collection(url=url), index, fields, root=folder, encoder=encoder[0] if encoder else None)
print(f"{report.encoded} images encoded, {report.updated} products tagged")
print(f"{dcmrm.undo_annotation(url, index, 'seen').updated} products as they were")
