import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

from dcmrm.errors import DcmrmError, UsageError
from pictag.corpora import pipelines


def test_a_missing_model_names_the_command_that_installs_it(tmp_path):
    with pytest.raises(DcmrmError, match="spacy download fi_core_news_sm"):
        pipelines.load_pipeline("fi", tmp_path)


@pytest.mark.parametrize("language", ["klingon", "../en", "", "en.stop_words"])
def test_an_unknown_language(tmp_path, language):
    with pytest.raises(UsageError, match="not a language"):
        pipelines.load_pipeline(language, tmp_path)


@pytest.mark.skipif(
    spacy.util.is_package("en_core_web_sm"), reason="the English model is installed as a package"
)
def test_english_installs_itself_once_and_whole(tmp_path, monkeypatch):
    folder = tmp_path / "models" / "spacy"

    async def as_in_a_notebook():
        pipelines.load_pipeline("en", tmp_path)

    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(pipelines, "_SHA256", "0" * 64)
        with pytest.raises(DcmrmError, match="Cannot install the English"):
            pool.submit(asyncio.run, as_in_a_notebook()).result()
    assert not (folder / pipelines.ENGLISH).exists()

    with ThreadPoolExecutor() as pool:
        loaded = list(pool.map(pipelines.load_pipeline, ["en", "en"], [tmp_path, tmp_path]))
    assert [pipeline("Two mice")[1].lemma_ for pipeline in loaded] == ["mouse", "mouse"]
    assert [path.name for path in folder.iterdir() if path.is_dir()] == [pipelines.ENGLISH]
