"""Made-up face vectors, XMP with face regions, and a face model of one's own."""

import json
from xml.sax.saxutils import quoteattr

import numpy as np
from PIL import Image

from pictag.encoders.graph import Graph

LENGTH = 2.7


def made_up_faces(people, seed=0, spread=0.6):
    """A vector for each entry of `people`. One person's lie about `spread` apart, and two people's about 1.5."""
    random, people = np.random.default_rng(seed), np.asarray(people)

    def directions(count):
        return random.standard_normal((count, 128), np.float32) / np.float32(np.sqrt(2 * 128))

    vectors = (
        3.6 * directions(1) + 1.4 * directions(people.max() + 1)[people] + spread * directions(len(people))
    )
    vectors *= LENGTH / np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.c_[vectors, np.zeros(len(people), np.float32)]


def portraits(shared_data, *names):
    """Side by side: `"a1", "b2"` shows the first of person a and the second of person b."""
    folders = dict(zip("abcde", sorted((shared_data / "faces" / "tune").iterdir()), strict=False))
    picture = Image.new("RGB", (120 * len(names), 140), (60, 60, 60))
    for at, (person, number) in enumerate(names):
        picture.paste(Image.open(folders[person] / f"0{number}.png"), (14 + 120 * at, 14))
    return picture


def mwg_regions(regions, size, kind="Face"):
    """As Lightroom writes them. `regions` has each name with its centre, width and height."""
    items = "".join(
        f'<rdf:li><rdf:Description mwg-rs:Name={quoteattr(name)} mwg-rs:Type="{kind}"><mwg-rs:Area stArea:x="{x}" '
        f'stArea:y="{y}" stArea:w="{w}" stArea:h="{h}"/></rdf:Description></rdf:li>'
        for name, (x, y, w, h) in regions.items()
    )
    return (
        '<mwg-rs:Regions rdf:parseType="Resource" xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/" '
        'xmlns:stArea="http://ns.adobe.com/xmp/sType/Area#" xmlns:stDim="http://ns.adobe.com/xap/1.0/sType/Dimensions#">'
        f'<mwg-rs:AppliedToDimensions stDim:w="{size[0]}" stDim:h="{size[1]}" stDim:unit="pixel"/>'
        f"<mwg-rs:RegionList><rdf:Bag>{items}</rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>"
    )


def save_face_model(folder, **settings):
    """One that takes a face's coarse pixels for its vector, and so knows little more than the same portrait."""
    folder.mkdir(exist_ok=True)
    graph = Graph(folder / "coarse.onnx")
    x = graph.node(
        "AveragePool",
        graph.input("data", np.float32, (1, 3, 112, 112)),
        kernel_shape=[14, 14],
        strides=[14, 14],
    )
    graph.save(graph.node("Flatten", graph.node("Sub", x, graph.node("ReduceMean", x))))
    (folder / "faces.json").write_text(json.dumps({"file": "coarse.onnx", "cosine": 0.95} | settings))
    return folder
