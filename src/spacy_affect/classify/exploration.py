"""Measures whether the labels of a dataset form clusters in text embeddings."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spacy_affect.affects import FloatArray, IntArray
from spacy_affect.classify.dataset import LabelledDataset
from spacy_affect.classify.features import BagOfWords
from spacy_affect.classify.metrics import NO_LABEL
from spacy_affect.classify.resampling import find_rarest_labels
from spacy_affect.errors import InputError, require_extra
from spacy_affect.models.fast.classifier import compute_text_vectors
from spacy_affect.text.links import redact_links

with require_extra("classify"):
    from sklearn import metrics
    from sklearn.cluster import DBSCAN, KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.manifold import TSNE
    from sklearn.preprocessing import normalize

_MIN_ROWS = 10
_MAX_SAMPLE_ROWS = 3000
_MAX_PROJECTED_ROWS = 1500
_DBSCAN_RADII = (0.3, 0.5, 0.7, 0.9, 1.1)
_VERDICTS_BY_MIN_ARI = {
    0.5: "The labels form clusters",
    0.1: "The labels form clusters only in part",
    -np.inf: "The labels do not form clusters",
}


@dataclass(frozen=True)
class Exploration:
    """The result of `explore_dataset`.

    Attributes:
        row_count: The number of rows in the dataset.
        multilabel_row_count: The number of rows with more than one label.
        label_distribution: The row count and proportion of each label, most frequent first.
        label_silhouettes: The silhouette score of the labels in each embedding.
        clustering_metrics: The metrics of each clustering algorithm in each embedding.
        sample: The `text` and rarest `label` of each sampled row.
        embeddings: The unit-length vectors of the sampled rows, by embedding name.
    """

    row_count: int
    multilabel_row_count: int
    label_distribution: pd.DataFrame
    label_silhouettes: pd.DataFrame
    clustering_metrics: pd.DataFrame
    sample: pd.DataFrame
    embeddings: dict[str, FloatArray]

    def list_findings(self) -> list[str]:
        """Return sentences on whether the labels cluster, by the best adjusted Rand index (ARI)."""
        best = self.clustering_metrics.iloc[self.clustering_metrics["ARI"].argmax()]
        verdict = next(text for ari, text in _VERDICTS_BY_MIN_ARI.items() if best["ARI"] >= ari)
        findings = [
            f"{verdict}: the closest match is {best['grouping']} on {best['representation']}, "
            f"with an ARI of {best['ARI']:z.2f}, where 0 is chance and 1 is a perfect match."
        ]
        if best["ARI"] < max(_VERDICTS_BY_MIN_ARI):
            caveat = "A classifier may still learn them, since texts can differ more in other ways."
            findings.append(caveat)
        if self.multilabel_row_count:
            findings.append(
                f"{self.multilabel_row_count:,} of {self.row_count:,} rows have several labels. "
                "A row can lie in only one cluster, so there each counts under its rarest label."
            )
        return findings

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables that the command prints, by title."""
        return {
            "Label distribution": self.label_distribution,
            "How far apart the labels lie": self.label_silhouettes,
            f"Clusters among {len(self.sample):,} rows": self.clustering_metrics,
        }

    def compute_projections(self) -> dict[str, pd.DataFrame]:
        """Return the first rows of `sample` with t-SNE `x` and `y`, by embedding. This is slow."""
        rows = self.sample[:_MAX_PROJECTED_ROWS]
        tsne = TSNE(perplexity=min(30, len(rows) / 3), max_iter=500, init="random", random_state=0)
        projections = {}
        for name, vectors in self.embeddings.items():
            x, y = tsne.fit_transform(vectors[:_MAX_PROJECTED_ROWS]).T
            projections[name] = rows.assign(x=x, y=y)
        return projections


def _compute_embeddings(texts: list[str], rows: IntArray) -> dict[str, FloatArray]:
    """Return unit-length vectors for the sampled `rows` of `texts`, by embedding name.

    LSA is fitted to all of `texts`. Only clustering, which takes quadratic time, needs a sample.
    """
    _, matrix = BagOfWords.fit_transform(texts, use_tfidf=True)
    embeddings = {}
    for dimension in (100, 300):
        svd = TruncatedSVD(min(dimension, *matrix.shape), random_state=0).fit(matrix)
        embeddings[f"TF-IDF, LSA {dimension}"] = normalize(svd.transform(matrix[rows]))
    vectors = compute_text_vectors([texts[row] for row in rows])
    return embeddings | {"spacy-affect": normalize(vectors - vectors.mean(axis=0))}


def _compute_silhouette(vectors: FloatArray, groups: IntArray) -> float:
    """Return the silhouette score of `groups`, or NaN for one group or only singletons."""
    is_defined = 1 < len(set(groups)) < len(groups)
    return float(metrics.silhouette_score(vectors, groups)) if is_defined else np.nan


def _evaluate_clusterings(vectors: FloatArray, classes: IntArray) -> Iterator[dict[str, object]]:
    """Cluster `vectors` with K-Means and DBSCAN, and yield each result's metrics on `classes`."""
    algorithms = {"K-Means": KMeans(len(set(classes)), n_init=3, random_state=0)}
    algorithms |= {f"DBSCAN, eps {radius}": DBSCAN(eps=radius) for radius in _DBSCAN_RADII}
    for name, algorithm in algorithms.items():
        clusters = algorithm.fit_predict(vectors)
        is_clustered = clusters >= 0
        yield {
            "grouping": name,
            "clusters": len(set(clusters[is_clustered])),
            "noise": float(1 - is_clustered.mean()),
            "silhouette": _compute_silhouette(vectors[is_clustered], clusters[is_clustered]),
            "ARI": metrics.adjusted_rand_score(classes, clusters),
            "NMI": metrics.normalized_mutual_info_score(classes, clusters),
        }


def explore_dataset(data: LabelledDataset) -> Exploration:
    """Cluster a seeded sample of `data`, and compare the clusters with each row's rarest label.

    Raises InputError if `data` has too few rows, only one class, or no class with two rows.
    """
    row_count = len(data.texts)
    if row_count < _MIN_ROWS:
        raise InputError(f"Clustering needs at least {_MIN_ROWS} rows; the data has {row_count}.")
    rows = np.random.default_rng(0).permutation(row_count)[:_MAX_SAMPLE_ROWS]
    classes = find_rarest_labels(data.targets)[rows]
    if not 1 < len(set(classes)) < len(classes):
        raise InputError("Clustering needs at least two labels, and two rows that share one.")
    counts = data.targets.sum(axis=0)
    distribution = pd.DataFrame({"label": data.labels, "rows": counts, "share": counts / row_count})
    with warnings.catch_warnings(action="ignore"):
        embeddings = _compute_embeddings(data.texts, rows)
        clustering_metrics = pd.DataFrame(
            {"representation": name, **result}
            for name, vectors in embeddings.items()
            for result in _evaluate_clusterings(vectors, classes)
        )
    class_names = [*data.labels, NO_LABEL]  # Rows with no label have the class -1.
    texts = [redact_links(data.texts[row]) for row in rows]
    return Exploration(
        row_count=row_count,
        multilabel_row_count=int((data.targets.sum(axis=1) > 1).sum()),
        label_distribution=distribution.sort_values("rows", ascending=False, kind="stable"),
        label_silhouettes=pd.DataFrame(
            {"representation": name, "silhouette": _compute_silhouette(vectors, classes)}
            for name, vectors in embeddings.items()
        ),
        clustering_metrics=clustering_metrics,
        sample=pd.DataFrame({"text": texts, "label": [class_names[index] for index in classes]}),
        embeddings=embeddings,
    )
