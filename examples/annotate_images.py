"""Tag products by their image files, and undo it: python annotate_images.py URL INDEX FOLDER [ENCODER]"""

import sys

import dcmrm
import pictag

url, index, folder, *encoder = sys.argv[1:]
fields = dcmrm.Fields(image="photo.path", keywords=["labels"], tags="seen")
report = pictag.annotate(
    pictag.Collection(url=url), index, fields, root=folder, encoder=encoder[0] if encoder else None
)
print(f"{report.encoded} images encoded, {report.updated} products tagged")
print(f"{dcmrm.undo_annotation(url, index, 'seen').updated} products as they were")
