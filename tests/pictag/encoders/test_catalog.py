import subprocess
import sys

import pytest

from dcmrm.errors import UsageError
from pictag.encoders.catalog import ENCODER_NAMES, open_encoder


def test_recipes_are_those_that_indices_already_hold(tmp_path):
    """Changing one makes every index of that encoder encode its photos again."""
    assert {name: open_encoder(name, tmp_path).recipe for name in ENCODER_NAMES if name != "classic"} == {
        "siglip": "siglip-1-int8-224px-7t128-9t96",
        "siglip-fast": "siglip-1-int8-160px-6t64-8t44",
        "siglip-fp32": "siglip-1-fp32-224px",
        "siglip2": "siglip2-1-int8-224px-7t128-9t96",
        "siglip2-fast": "siglip2-1-int8-160px-6t64-8t44",
        "siglip2-fp32": "siglip2-1-fp32-224px",
    }


def test_opening_loads_and_writes_nothing(tmp_path):
    script = (
        "import sys, pathlib; from pictag.encoders.catalog import ENCODER_NAMES, open_encoder\n"
        "for name in ENCODER_NAMES:\n"
        "    encoder = open_encoder(name, pathlib.Path(sys.argv[1]))\n"
        "    encoder.release_text_model()\n"
        "    assert encoder.name == name\n"
        "assert not {'onnxruntime', 'onnx', 'tokenizers', 'huggingface_hub', 'cv2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert not list(tmp_path.iterdir())


def test_an_unknown_name_lists_the_known_ones(tmp_path):
    with pytest.raises(UsageError, match=r"'clip'.*siglip, siglip-fast"):
        open_encoder("clip", tmp_path)


def test_encoding_leaves_the_environment_and_the_threads_as_they_were(home):
    script = (
        "import os, pathlib, sys, threading; from PIL import Image\n"
        "from pictag.encoders.catalog import open_encoder\n"
        "os.environ.pop('ORT_DISABLE_TELEMETRY', None); before = dict(os.environ)\n"
        "encoder = open_encoder('siglip-fast', pathlib.Path(sys.argv[1]))\n"
        "encoder.encode_picture(Image.new('RGB', (9, 9))), encoder.encode_texts(['dog'], cache=False)\n"
        "assert (dict(os.environ), threading.active_count()) == (before, 1)"
    )
    subprocess.run([sys.executable, "-c", script, home], check=True)
