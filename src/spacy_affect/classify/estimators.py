"""The standard classification methods: linear models, kernel SVM, MLP and nearest neighbours.

Each is fitted to plain arrays, so that loading a saved classifier runs no code. In every function,
`matrix` is a sparse (text, term) feature matrix and `targets` is a (text, label) mask.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logit

from spacy_affect.affects import BoolArray, FloatArray, IntArray
from spacy_affect.errors import require_extra

with require_extra("classify"):
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.neighbors import NearestNeighbors
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import SVC, LinearSVC

type ModelArrays = dict[str, Any]
type SearchGrid = dict[str, list[Any]]

_C_GRID: SearchGrid = {"C": [0.03, 0.1, 0.3, 1, 3, 10]}
_K_GRID: SearchGrid = {"k": [3, 5, 10, 20, 40]}
_KERNEL_GRID: SearchGrid = {"C": [1, 3, 10], "gamma": [0.1, 0.3, 1]}
_MLP_GRID: SearchGrid = {"units": [32, 100], "alpha": [1e-4, 1e-2, 1]}
_MLKNN_GRID: SearchGrid = _K_GRID | {"smoothing": [0.5, 1]}


@dataclass(frozen=True)
class EstimatorSpec:
    """The functions and hyperparameters of one method.

    Attributes:
        fit: `fit(matrix, targets, multilabel, **settings)` returns the fitted arrays.
        compute_logits: `compute_logits(arrays, matrix)` returns a (text, label) array.
        default_settings: The default hyperparameters. Their names are the keyword parameters of
            `fit`, and are stored in saved classifiers.
        search_grid: The values of each hyperparameter that a grid search tries.
    """

    fit: Callable[..., ModelArrays]
    compute_logits: Callable[[ModelArrays, Any], FloatArray]
    default_settings: dict[str, Any]
    search_grid: SearchGrid


def create_logistic_regression(C: float, **parameters: Any) -> Any:
    """Return a LogisticRegression with penalty 1/`C`, which scikit-learn 1.10 calls alpha."""
    estimator = LogisticRegression(**parameters)
    return estimator.set_params(**{"alpha": 1 / C} if hasattr(estimator, "alpha") else {"C": C})


def _fit_coefficients(estimator: Any, matrix: Any, classes: Any) -> FloatArray:
    """Fit `estimator`, and return each class's weights and then bias, centred across classes."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        estimator.fit(matrix, classes)
    if isinstance(estimator, MultinomialNB):
        rows = np.column_stack([estimator.feature_log_prob_, estimator.class_log_prior_])
    else:
        rows = np.column_stack([estimator.coef_, estimator.intercept_])
        rows = np.vstack([0 * rows, rows]) if len(rows) == 1 else rows
    return np.asarray(rows - rows.mean(axis=0))


def fit_linear_model(
    estimator: Any, matrix: Any, targets: BoolArray, multilabel: bool
) -> ModelArrays:
    """Return the "weights" and "biases" of `estimator`, fitted to each label if `multilabel`."""
    if multilabel:
        # The two centred rows are opposites, so the log-odds are twice the positive class's row.
        rows = np.array([2 * _fit_coefficients(estimator, matrix, mask)[1] for mask in targets.T])
    else:
        rows = _fit_coefficients(estimator, matrix, targets.argmax(axis=1))
    return {"weights": rows[:, :-1], "biases": rows[:, -1]}


def compute_linear_logits(arrays: ModelArrays, matrix: Any) -> FloatArray:
    """Return the logits of `matrix` under the "weights" and "biases" in `arrays`."""
    return np.asarray(matrix @ arrays["weights"].T + arrays["biases"])


def _build_linear_spec(factory: Callable[..., Any], grid: SearchGrid) -> EstimatorSpec:
    """Return the spec of the estimator `factory(**settings)`. Its hyperparameter defaults to 1."""

    def fit(matrix: Any, targets: BoolArray, multilabel: bool, **settings: Any) -> ModelArrays:
        return fit_linear_model(factory(**settings), matrix, targets, multilabel)

    return EstimatorSpec(fit, compute_linear_logits, dict.fromkeys(grid, 1), grid)


def _pack_matrix(matrix: Any) -> ModelArrays:
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}


def _unpack_matrix(arrays: ModelArrays, column_count: int) -> Any:
    """Return the CSR matrix that `_pack_matrix` stored in `arrays`, with its indices validated."""
    shape = len(arrays["indptr"]) - 1, column_count
    matrix = sparse.csr_matrix((arrays["data"], arrays["indices"], arrays["indptr"]), shape)
    matrix.check_format()
    return matrix


def _fit_kernel_svm(
    matrix: Any, targets: BoolArray, multilabel: bool, C: float, gamma: float
) -> ModelArrays:
    """Fit one-vs-rest RBF SVMs. `gamma` is relative to the mean squared norm of the rows."""
    gamma /= matrix.power(2).sum() / matrix.shape[0]
    duals, biases = np.zeros(targets.T.shape), np.zeros(targets.shape[1])
    for label_index, mask in enumerate(targets.T):
        svm = SVC(C=C, gamma=gamma).fit(matrix, mask)
        duals[label_index, svm.support_] = svm.dual_coef_.toarray()[0]
        biases[label_index] = svm.intercept_[0]
    is_support = duals.any(axis=0)
    parameters = {"duals": duals[:, is_support], "biases": biases, "gamma": np.array(gamma)}
    return _pack_matrix(matrix[is_support]) | parameters


def _compute_kernel_logits(arrays: ModelArrays, matrix: Any) -> FloatArray:
    kernel = rbf_kernel(matrix, _unpack_matrix(arrays, matrix.shape[1]), float(arrays["gamma"]))
    return np.asarray(kernel @ arrays["duals"].T + arrays["biases"])


def _fit_mlp(
    matrix: Any, targets: BoolArray, multilabel: bool, units: int, alpha: float
) -> ModelArrays:
    """Fit a network with one hidden layer of `units` units and the L2 penalty `alpha`."""
    # A constant number of updates suits both small and large datasets.
    epoch_count = int(np.clip(120_000 / matrix.shape[0], 4, 200))
    network = MLPClassifier((units,), alpha=alpha, max_iter=epoch_count, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(matrix.astype(np.float32), targets if multilabel else targets.argmax(axis=1))
    (hidden, output), (hidden_biases, biases) = network.coefs_, network.intercepts_
    if output.shape[1] == 1:
        output, biases = np.hstack([0 * output, output]), np.append(0, biases)
    return {"hidden": hidden, "hidden_biases": hidden_biases, "output": output, "biases": biases}


def _compute_mlp_logits(arrays: ModelArrays, matrix: Any) -> FloatArray:
    hidden = np.maximum(matrix @ arrays["hidden"] + arrays["hidden_biases"], 0)
    return np.asarray(hidden @ arrays["output"] + arrays["biases"])


def _count_votes(arrays: ModelArrays, training_matrix: Any, matrix: Any = None) -> IntArray:
    """Return how many of the k neighbours of each row of `matrix` have each label.

    Without `matrix`, each training row is queried, and is not its own neighbour.
    """
    index = NearestNeighbors(n_neighbors=int(arrays["k"])).fit(training_matrix)
    return arrays["targets"][index.kneighbors(matrix, return_distance=False)].sum(axis=1)


def _fit_brknn(matrix: Any, targets: BoolArray, multilabel: bool, k: int) -> ModelArrays:
    """Store the training rows for binary-relevance k-NN. Its variants differ in `select_labels`."""
    return _pack_matrix(matrix) | {"targets": targets, "k": np.array(min(k, len(targets) - 1))}


def _compute_brknn_logits(arrays: ModelArrays, matrix: Any) -> FloatArray:
    votes = _count_votes(arrays, _unpack_matrix(arrays, matrix.shape[1]), matrix)
    return np.asarray(logit((votes + 0.01) / (arrays["k"] + 0.02)))


def _fit_mlknn(
    matrix: Any, targets: BoolArray, multilabel: bool, k: int, smoothing: float
) -> ModelArrays:
    """Fit Zhang and Zhou's ML-kNN: each label's log-odds, given how many neighbours have it."""
    arrays = _fit_brknn(matrix, targets, multilabel, k)
    log_odds = []
    for votes, has_label in zip(_count_votes(arrays, matrix).T, targets.T, strict=True):
        joint_weights = []
        for mask in (has_label, ~has_label):
            counts = np.bincount(votes[mask], minlength=int(arrays["k"]) + 1) + smoothing
            joint_weights.append((mask.sum() + smoothing) * counts / counts.sum())
        log_odds.append(np.log(joint_weights[0] / joint_weights[1]))
    return arrays | {"odds": np.array(log_odds)}


def _compute_mlknn_logits(arrays: ModelArrays, matrix: Any) -> FloatArray:
    votes = _count_votes(arrays, _unpack_matrix(arrays, matrix.shape[1]), matrix)
    return np.asarray(arrays["odds"][np.arange(votes.shape[1]), votes])


ESTIMATORS = {
    "linear-svm": _build_linear_spec(partial(LinearSVC, random_state=0), _C_GRID),
    "kernel-svm": EstimatorSpec(
        _fit_kernel_svm, _compute_kernel_logits, {"C": 1, "gamma": 1}, _KERNEL_GRID
    ),
    "logistic": _build_linear_spec(
        partial(create_logistic_regression, class_weight="balanced", max_iter=300), _C_GRID
    ),
    "naive-bayes": _build_linear_spec(MultinomialNB, {"alpha": [0.01, 0.03, 0.1, 0.3, 1]}),
    "mlp": EstimatorSpec(_fit_mlp, _compute_mlp_logits, {"units": 100, "alpha": 1e-4}, _MLP_GRID),
    "mlknn": EstimatorSpec(
        _fit_mlknn, _compute_mlknn_logits, {"k": 10, "smoothing": 1}, _MLKNN_GRID
    ),
    "brknn-a": EstimatorSpec(_fit_brknn, _compute_brknn_logits, {"k": 10}, _K_GRID),
    "brknn-b": EstimatorSpec(_fit_brknn, _compute_brknn_logits, {"k": 10}, _K_GRID),
}
