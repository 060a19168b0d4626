"""The functions that the benchmark times. Each runs in a new process, so its caches are cold.

A workload imports and loads what it needs, untimed, and returns the seconds that scoring took.
Usage: python -m workflow.evaluation.workloads FUNCTION_NAME KEYWORD_ARGUMENTS.json
"""

import gc
import json
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from workflow import external_scorers

_WARM_UP_TEXT = "A short warm-up."
_TRANSFORMER_BATCH_SIZE = 32


def _time_iteration(lazy_results: Iterable[object]) -> float:
    """Return the seconds that it takes to exhaust `lazy_results`."""
    # After imports a full garbage collection is due, which would otherwise be timed.
    gc.collect()
    start = time.perf_counter()
    deque(lazy_results, maxlen=0)
    return time.perf_counter() - start


def _time_calls(function: Callable[[str], object], texts: list[str], warm: bool = False) -> float:
    """Time `function` on each of `texts`. If `warm`, the first half fills the caches, untimed."""
    warm_up_count = len(texts) // 2 if warm else 0
    _time_iteration(map(function, texts[:warm_up_count]))
    return _time_iteration(map(function, texts[warm_up_count:]))


def time_vader(texts: list[str], warm: bool = False) -> float:
    """Time VADER on each of `texts`, or only on the second half if `warm`."""
    return _time_calls(external_scorers.create_vader_scorer(), texts, warm)


def time_nrclex(texts: list[str]) -> float:
    """Time NRCLex on each of `texts`."""
    return _time_calls(external_scorers.create_nrclex_scorer(), texts)


def time_score(texts: list[str], model: str | None = None, **options: Any) -> float:
    """Time one `score` call on `texts`, including the set-up of targets or lexicon in `options`."""
    from spacy_affect import score

    score(_WARM_UP_TEXT, model=model)
    return _time_iteration(score(batch, model=model, **options) for batch in [texts])


def time_pipeline_call(texts: list[str]) -> float:
    """Time one `nlp` call per text on the second half of `texts`, with warm caches."""
    from spacy_affect import load

    nlp = load()
    return _time_calls(lambda text: nlp(text)._.affect, texts, warm=True)


def time_pipe(texts: list[str]) -> float:
    """Time `nlp.pipe` on `texts`, including access to each `doc._.affect`."""
    from spacy_affect import load

    nlp = load()
    nlp(_WARM_UP_TEXT)
    return _time_iteration(doc._.affect for doc in nlp.pipe(texts))


def time_host_pipeline(texts: list[str], with_scorer: bool) -> float:
    """Time spaCy's tokenizer on `texts`, followed by `affect_scorer` if `with_scorer`."""
    import spacy

    nlp = spacy.blank("en")
    if with_scorer:
        nlp.add_pipe("affect_scorer")
    nlp(_WARM_UP_TEXT)
    return _time_iteration(nlp.pipe(texts))


def time_transformer(texts: list[str], repository: str) -> float:
    """Time a `transformers` pipeline of the model in `repository` on `texts`.

    Its classification head is untrained, which does not affect its speed.
    """
    from transformers import pipeline

    classify = pipeline("text-classification", repository, dtype="float32", device="cpu")
    classify(_WARM_UP_TEXT)
    return _time_iteration(
        classify(batch, batch_size=_TRANSFORMER_BATCH_SIZE, truncation=True) for batch in [texts]
    )


if __name__ == "__main__":
    print(globals()[sys.argv[1]](**json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))))
