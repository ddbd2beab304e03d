"""SigLIP under ONNX Runtime."""

import os
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pictag.encoders.text_cache import TextCache


class SiglipEncoder:
    dimensions = 768
    metric = "cosine"
    reads_text = True

    def __init__(self, variant, home, progress):
        self.name, self.recipe, self.side = variant.name, variant.recipe, variant.side
        self._variant, self._folder, self._progress = variant, home / "models", progress
        self._lock = threading.Lock()
        self._vision = self._text = None

    def _session(self, kind):
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from filelock import FileLock
        from pathlib import Path

        folder = self._folder / f"{self.recipe}-{kind}"
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                from pictag.encoders import checkpoint, towers

                weights = checkpoint.fetch(checkpoint.WEIGHTS, self._folder / "hub", self._progress)
                draft = Path(tempfile.mkdtemp(dir=self._folder))
                getattr(towers, f"build_{kind}")(draft, weights, self._variant)
                draft.rename(folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(folder / "model.onnx", options)

    def load(self):
        with self._lock:
            self._vision = self._vision or self._session("vision")

    def release_text_model(self):
        self._text = None

    def encode_picture(self, picture):
        from PIL.Image import Resampling

        self.load()
        pixels = np.asarray(picture.resize((self.side, self.side), Resampling.BICUBIC))
        return self._vision.run(None, {"pixels": pixels})[0]

    def encode_texts(self, texts, *, cache=True):
        store = TextCache(self._folder / f"{self.recipe}-texts.sqlite")
        known = store.read(texts) if cache else {}
        if missing := [text for text in dict.fromkeys(texts) if text not in known]:
            from tokenizers import Tokenizer

            from pictag.encoders import checkpoint

            tokenizer = Tokenizer.from_file(str(checkpoint.fetch(checkpoint.TOKENIZER, self._folder / "hub", self._progress))).compile()
            with self._lock:
                session = self._text = self._text or self._session("text")

            def encode(text):
                ids = list(tokenizer.encode(text).ids)[:63]
                return session.run(None, {"ids": np.array([ids + [1] * (64 - len(ids))])})[0][0]

            with ThreadPoolExecutor(os.cpu_count()) as pool, self._progress.task("Encoding words", len(missing), "words") as advance:
                for text, vector in zip(missing, pool.map(encode, missing), strict=True):
                    known[text] = vector
                    if cache:
                        store.write({text: vector})
                    advance(1)
        return np.array([known[text] for text in texts], np.float32).reshape(-1, 768)
