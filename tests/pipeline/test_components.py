"""The components' interaction with other packages and components, and their saved state."""

import json
import pickle
import subprocess
import sys

import pytest
import spacy
from fixtures import NEGATIVE_TEXT, POSITIVE_TEXT
from spacy.tokens import DocBin
from spacy.util import ignore_error
from toy_model import ToyModel

import spacy_affect
from spacy_affect import InputError
from spacy_affect.batching import MAX_CHARACTERS


def run_program(program, *arguments):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("before", ["", "spacy.blank('en')"])
def test_does_not_override_extension_of_another_package(before):
    program = f"""
import spacy
{before}
spacy.tokens.Doc.set_extension("affect", default="theirs")
nlp = spacy.blank("en")
doc = nlp("Good")
assert doc._.affect == "theirs"
doc._.affect = "set"
try:
    nlp.add_pipe("affect_scorer")
except ValueError as error:
    print(doc._.affect, error)
"""
    assert run_program(program).startswith("set Doc._.affect is registered by other code")


def test_stored_doc_has_scores_without_component(nlp, tmp_path):
    DocBin(docs=[nlp(POSITIVE_TEXT)]).to_disk(tmp_path / "docs.spacy")
    program = """
import spacy, sys
nlp = spacy.blank("en")
assert not hasattr(nlp("Good")._, "affect")
(doc,) = spacy.tokens.DocBin().from_disk(sys.argv[1]).get_docs(nlp.vocab)
print(doc[:]._.affect.valence_label, doc._.affect.valence_label)
"""
    assert run_program(program, tmp_path / "docs.spacy").split() == ["positive"] * 2


def test_spans_stay_aligned_after_token_merge():
    def list_spans(doc):
        return [(span.text, span.label_) for span in doc.spans["affect"]]

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "New Port Ellery"}])
    nlp.add_pipe("affect_scorer")
    text = "New Port Ellery was delighted, and then New Port Ellery was terrified"
    expected = list_spans(nlp(text))
    nlp.add_pipe("merge_entities")
    (stored,) = DocBin(docs=[nlp(text)]).get_docs(nlp.vocab)
    assert list_spans(nlp(text)) == list_spans(stored) == list_spans(nlp(text).copy()) == expected
    doc = nlp(text)
    assert doc.spans["affect"][-1].text == "terrified"


def test_later_component_sets_sentences():
    nlp = spacy.blank("en")
    nlp.add_pipe("affect_scorer")
    nlp.add_pipe("sentencizer", config={"punct_chars": [";"]})
    text = "We won. They cheered; nobody wept."
    for pipeline in (nlp, pickle.loads(pickle.dumps(nlp))):
        assert [sentence.text for sentence in pipeline(text).sents] == [
            "We won. They cheered;",
            "nobody wept.",
        ]
    with nlp.select_pipes(disable="sentencizer"):
        assert next(nlp(text).sents).text == "We won."


def test_merged_or_sliced_doc_has_no_stale_scores(nlp):
    for doc in (
        spacy.tokens.Doc.from_docs([nlp(POSITIVE_TEXT), nlp(NEGATIVE_TEXT)]),
        nlp(POSITIVE_TEXT)[1:].as_doc(),
    ):
        with pytest.raises(InputError, match="no affect scores"):
            assert doc._.affect


def test_error_handler_receives_only_failing_doc():
    nlp, failed = spacy.blank("en"), []
    nlp.add_pipe("affect_scorer")
    docs = [
        nlp.make_doc(POSITIVE_TEXT),
        spacy.tokens.Doc(nlp.vocab, ["a" * (MAX_CHARACTERS + 1)]),
        NEGATIVE_TEXT,
    ]
    with pytest.raises(InputError, match="limit"):
        list(nlp.pipe(docs))
    nlp.set_error_handler(lambda name, component, batch, error: failed.append((name, len(batch))))
    assert [doc._.affect.valence_label for doc in nlp.pipe(docs)] == ["positive", "negative"]
    assert failed == [("affect_scorer", 1)]
    nlp.set_error_handler(ignore_error)
    assert len(list(nlp.pipe(docs))) == 2


def test_load_restores_saved_settings_unless_overridden(tmp_path):
    text = '"We are thrilled," said the terrified crew.'
    spacy_affect.load(voice="quoted", check_language=False).to_disk(tmp_path)
    for path in (tmp_path, tmp_path / "affect_scorer"):
        nlp = spacy_affect.load(path)
        assert (nlp(text)._.affect.words, nlp("Никто не доволен")._.affect.status) == (3, "ok")
    assert spacy_affect.load(tmp_path, voice="all")(text)._.affect.words == 7


class ScaledModel(ToyModel):
    scale = 0.0

    def rate(self, tokens):
        ratings = super().rate(tokens)
        ratings.value *= self.scale
        return ratings

    def to_files(self):
        return {"state/scale.json": json.dumps(self.scale).encode()}


class RestorableModel(ScaledModel):
    @classmethod
    def from_files(cls, files):
        model = cls()
        model.scale = json.loads(files["state/scale.json"])
        return model


spacy.registry.misc("scaled_model.v1", func=ScaledModel)
spacy.registry.misc("restorable_model.v1", func=RestorableModel)


def build_pipeline(name, scale):
    nlp = spacy.blank("en")
    nlp.add_pipe("affect_scorer", config={"model": {"@misc": name}}).analyzer.model.scale = scale
    return nlp


def test_restores_custom_model_from_files(tmp_path):
    (nlp := build_pipeline("restorable_model.v1", 0.5)).to_disk(tmp_path)
    copies = [
        spacy.load(tmp_path),
        build_pipeline("restorable_model.v1", 0).from_bytes(nlp.to_bytes()),
    ]
    # Version 0.2.0 wrote no manifest.
    (tmp_path / "affect_scorer/custom_model.json").unlink()
    for copy in (*copies, spacy.load(tmp_path)):
        assert copy("sweet")._.affect.valence == pytest.approx(0.4)


def test_rejects_changed_custom_model_without_from_files(tmp_path):
    build_pipeline("scaled_model.v1", 0.0).to_disk(tmp_path)
    assert spacy.load(tmp_path)("sweet")._.affect.valence == 0
    build_pipeline("scaled_model.v1", 0.5).to_disk(tmp_path)
    with pytest.raises(InputError, match="from_files"):
        spacy.load(tmp_path)
