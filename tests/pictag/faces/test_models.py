"""The detector and the recogniser, with their real weights."""

import shutil
import threading
from contextlib import suppress
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from PIL import Image

from dcmrm.arrays import unpack_vector
from dcmrm.errors import ModelError
from dcmrm.progress import SILENT
from pictag.encoders.runtime import Session
from pictag.extractors.faces import Faces
from pictag.faces import dlib_resnet
from pictag.faces.detector import Detector
from pictag.faces.recogniser import Recogniser, check_model, own_model
from pictag.media.files import PhotoFile
from pictag.media.read import read_photo
from pictag.people.identities import face_at
from tests.support.faces import save_face_model
from tests.support.pictures import drawing, real_photo, save_photo

# Every sixteenth number that dlib 20.0.1 itself gives for the square below.
DLIB = [-0.08622, -0.11154, -0.14296, 0.12894, 0.18125, -0.02224, -0.12036, 0.16369]


@pytest.fixture(scope="module")
def faces_of(home, tmp_path_factory):
    extractor, path = Faces(None, home, SILENT), tmp_path_factory.mktemp("faces") / "photo.jpg"
    extractor.load()
    return lambda picture, **exif: extractor.of_still(
        read_photo(PhotoFile(str(save_photo(path, picture, **exif)), ""))
    )


def test_the_converted_networks_agree_with_their_makers_own_programs(home):
    picture = np.asarray(real_photo("astronaut"))
    (face,) = Detector()._candidates(picture, 0.93)[:1]
    # libfacedetection gives whole pixels.
    assert face.box == pytest.approx([178, 63, 89, 112], abs=1.5)
    assert face.points.ravel() == pytest.approx([200, 101, 247, 102, 220, 124, 198, 142, 239, 143], abs=1.5)
    square = picture[45:195, 150:300].transpose(2, 0, 1)[None].astype(np.float32)
    vector = Session(dlib_resnet.built(home / "models", SILENT) / "model.onnx").run(faces=square)[0]
    assert vector[::16] == pytest.approx(DLIB, abs=1e-4)


def test_one_face_is_itself_at_any_size_and_orientation(faces_of):
    head = real_photo("astronaut").crop((120, 10, 330, 220))
    scene = Image.new("RGB", (3200, 2400), "grey")
    for side, corner in ((130, (100, 200)), (1900, (400, 300)), (600, (2500, 1500))):
        scene.paste(head.resize((side, side), Image.Resampling.LANCZOS), corner)
    parts = faces_of(scene.rotate(90, expand=True), orientation=6)
    centres = [
        (left + width / 2, top + height / 2) for left, top, width, height in (own.box for own in parts)
    ]
    assert np.array(centres) == pytest.approx(
        np.array([(0.051, 0.112), (0.416, 0.535), (0.874, 0.755)]), abs=0.02
    )
    (original,) = (unpack_vector(own.packed_vector) for own in faces_of(head.rotate(12)))
    assert max(np.linalg.norm(unpack_vector(own.packed_vector) - original) for own in parts) < 0.8


@pytest.mark.parametrize("picture", [real_photo("coffee"), Image.new("RGB", (1, 1)), drawing(2, (4000, 17))])
def test_other_pictures_have_none(faces_of, picture):
    assert faces_of(picture) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"side": 96}, "does not fit its faces.json"),
        ({"cosine": 2}, "cosine: Input should be less than 1"),
        ({"colour": "bgr"}, "colour: Extra inputs"),
        ({"file": "other.onnx"}, "Cannot read .*other.onnx"),
        ({"file": "faces.json"}, "cannot be loaded"),
    ],
)
def test_a_fault_in_ones_own_model_is_named(tmp_path, settings, message):
    with pytest.raises(ModelError, match=message):
        check_model(save_face_model(tmp_path, **settings))


def test_a_model_that_has_changed_or_gone_is_refused(tmp_path):
    model = own_model(save_face_model(tmp_path / "model"))
    save_face_model(tmp_path / "model", order="bgr")
    with pytest.raises(ModelError, match="has changed"):
        Recogniser.open(model, tmp_path, SILENT)
    shutil.rmtree(tmp_path / "model")
    with pytest.raises(ModelError, match="Cannot read"):
        Recogniser.open(model, tmp_path, SILENT)


def test_a_download_that_fails_or_is_another_file_leaves_no_model(tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(dlib_resnet, "CHANNEL", f"http://127.0.0.1:{server.server_port}/channel")
    try:
        for cause in ("404", "not the published file"):
            with pytest.raises(ModelError, match=f"cannot be downloaded.*{cause}"):
                dlib_resnet.built(tmp_path / "models", SILENT)
            with suppress(FileExistsError):
                (tmp_path / "channel" / "noarch").mkdir(parents=True)
            (tmp_path / "channel" / dlib_resnet._PACKAGE).write_text("a proxy's login page")
    finally:
        server.shutdown()
        server.server_close()
    assert [own.name for own in (tmp_path / "models").iterdir() if own.is_dir()] == []


def test_a_region_finds_a_face_that_scores_too_low_by_itself(home, shared_data):
    extractor = Faces(None, home, SILENT)
    extractor.load()
    opened = read_photo(PhotoFile(str(next((shared_data / "camera").rglob("portrait.jpg"))), ""))
    assert len(extractor._detector.detect(np.asarray(opened.picture(1_000)))) == 1
    assert [face_at(extractor.of_still(opened), own.box, None) for own in opened.metadata.regions] == [0, 1]
