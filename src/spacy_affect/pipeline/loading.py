"""`load()`, which returns a ready spaCy pipeline."""

from pathlib import Path
from typing import Any, cast

import spacy
from spacy.language import Language

from spacy_affect.errors import InputError
from spacy_affect.lexicon.entries import LexiconSource
from spacy_affect.models.registry import (
    ModelChoice,
    find_weights_directory,
    is_model_directory,
    load_model,
)
from spacy_affect.pipeline.scorer import AffectScorer
from spacy_affect.pipeline.tokenizer import TOKENIZER


def create_blank_pipeline() -> Language:
    """Return an English pipeline with our tokenizer and no components."""
    return spacy.blank("en", config={"nlp": {"tokenizer": {"@tokenizers": TOKENIZER}}})


def _load_entity_pipeline(directory: Path) -> Language:
    nlp = spacy.load(directory)
    if "affect_scorer" not in nlp.pipe_names:
        nlp.add_pipe("affect_scorer", config={"source": "ents"})
    return nlp


def _read_component_config(directory: Path) -> dict[str, Any]:
    """Return the settings of the component saved in `directory`, if it is part of a pipeline."""
    if not (path := directory.resolve().with_name("config.cfg")).is_file():
        return {}
    return dict(spacy.util.load_config(path)["components"].get(directory.resolve().name, {}))


def load(
    path: ModelChoice = None,
    *,
    model: ModelChoice = None,
    lexicon: LexiconSource = None,
    voice: str | None = None,
    check_language: bool | None = None,
) -> Language:
    """Return a spaCy pipeline that sets `doc._.affect`, `doc.spans["affect"]` and `doc.ents`.

    A saved pipeline with another recognizer, such as the baseline, is scored by its entities.

    Args:
        path: "fast" (the default), "accurate", the directory of a trained or saved pipeline, or an
            object that implements `Model`.
        model: The same as `path`, under the name that `score` uses.
        lexicon: Your own terms, as for `score`. The default is the lexicon saved with the model.
        voice: "all", "narration" or "quoted". The default is the saved setting, or else "all".
        check_language: Whether to leave unsupported languages unscored. The default is the saved
            setting, or else True.

    Returns:
        A pipeline with our tokenizer and one component, `affect_scorer`.

    Raises:
        InputError: Both `path` and `model` are passed, no model is found, or a setting is invalid.
    """
    if path is not None and model is not None:
        raise InputError(f"Both path={path!r} and model={model!r} were passed. Pass one.")
    choice = model if path is None else path
    if (
        is_model_directory(choice)
        and Path(choice, "ner").is_dir()
        and find_weights_directory(choice) is None
    ):
        if lexicon is not None or voice not in (None, "all"):
            raise InputError(f"{choice} is scored by its entities. Leave out lexicon and voice.")
        return _load_entity_pipeline(Path(choice))
    nlp = create_blank_pipeline()
    directory = find_weights_directory(choice) if is_model_directory(choice) else None
    overrides = {"voice": voice, "check_language": check_language}
    saved = _read_component_config(directory) if directory else {}
    config = {name: saved[name] for name in overrides if name in saved} | {"set_entities": True}
    config |= {name: value for name, value in overrides.items() if value is not None}
    scorer = cast(AffectScorer, nlp.add_pipe("affect_scorer", config=config))
    if directory:
        scorer.from_disk(directory)
    else:
        load_model(choice)  # raises any error now instead of at the first text
        scorer.use(model=choice)
    scorer.use(lexicon=lexicon)
    return nlp
