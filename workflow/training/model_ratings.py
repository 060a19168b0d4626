"""Rate passages with a model, to get training targets for each passage and each token."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from spacy_affect.analyzer import Analyzer, AnalyzerConfig
from spacy_affect.batching import iter_text_batches
from spacy_affect.models.protocol import Model
from spacy_affect.scores.columns import build_columns
from workflow.schema import TARGET_COLUMNS, TOKEN_COLUMNS


def rate_passages(model: Model, texts: Sequence[str]) -> pd.DataFrame:
    """Rate `texts` with `model`, as the columns `text`, `TARGET_COLUMNS` and `TOKEN_COLUMNS`."""
    analyzer, tables = Analyzer(AnalyzerConfig(model, check_language=False)), []
    for batch_texts in iter_text_batches(texts):
        batch = analyzer.score_batch(batch_texts)
        split_indices = batch.tokens.text_bounds()[1:-1]
        tones = np.full(len(batch.tokens), np.nan) if batch.tone is None else batch.tone
        token_arrays = batch.compute_raw_contributions(), tones
        token_columns = {
            name: np.split(values.astype(np.float32), split_indices)
            for name, values in zip(TOKEN_COLUMNS, token_arrays, strict=True)
        }
        table = pd.DataFrame(build_columns(batch))[TARGET_COLUMNS]
        tables.append(table.assign(text=batch_texts, **token_columns))
    return pd.concat(tables, ignore_index=True)
