"""Estimates the mean of each cell, and its difference from the rest of its family.

A *cell* is a group in a period. Its *family* holds the cells that it is compared with. *Strata*
are the values whose distribution is held fixed: each observation is fitted as a cell effect plus a
stratum effect, and a cell's mean is standardized to the overall distribution of strata. With one
stratum, this gives ordinary means and t intervals.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtr, stdtrit

from spacy_affect.affects import BoolArray, FloatArray, IntArray

ESTIMATE_COLUMNS = ("mean", "low", "high", "difference", "p", "difference_low", "difference_high")
# A smaller variance is rounding error, and would make a rounding error in a mean significant.
_MIN_VARIANCE = 1e-18
# Welch's test is used alone only within these limits on the group size and the skewness.
_MIN_WELCH_SIZE = 8
_MAX_WELCH_SKEW = 0.6


def _compact_codes(codes: IntArray) -> IntArray:
    """Renumber `codes` consecutively from 0, preserving their order."""
    return np.unique(codes, return_inverse=True)[1]


def find_comparable_rows(cells: IntArray, strata: IntArray) -> BoolArray:
    """Return a mask of the rows in the largest set of `cells` that shared `strata` connect.

    Only these rows can be adjusted. The set needs two cells, unless there is only one in all.
    """
    cells, strata = _compact_codes(cells), _compact_codes(strata)
    cell_count = cells.max() + 1
    node_count = cell_count + strata.max() + 1
    graph = coo_array((np.ones(len(cells)), (cells, cell_count + strata)), (node_count, node_count))
    components = connected_components(graph, directed=False)[1][:cell_count]
    row_counts = np.bincount(components[cells]) * (np.bincount(components) >= min(2, cell_count))
    return (components[cells] == row_counts.argmax()) & row_counts.any()


def apply_holm_correction(p_values: FloatArray) -> FloatArray:
    """Return `p_values` with Holm's correction. NaN stays NaN, and does not count as a test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


class _TwoWayFit:
    """A least-squares fit of cell and stratum effects, with heteroskedasticity-robust (HC2) errors.

    Attributes:
        sizes: The row count of each cell.
        means: The unadjusted mean of each cell.
        fractions: The (cell, stratum) matrix of the fraction of a cell's rows in each stratum.
        effects: The effect of each stratum. Only differences are identifiable, so the first is 0.
        inverse: The inverse of the normal matrix of `effects`, with the cell effects eliminated.
        residual_dof: The residual degrees of freedom.
        pooled_variance: The residual variance if all rows share one.
        residuals: Each row's residual, divided by sqrt(1 - leverage).
        variance_sums: The sum of the row variances of each cell.
        cross_terms: The (cell, stratum) matrix of the covariance between a cell's sum and the
            right-hand side of the normal equations.
    """

    def __init__(self, values: FloatArray, cells: IntArray, strata: IntArray) -> None:
        shape = cells.max() + 1, strata.max() + 1

        def cross_tabulate(weights: FloatArray) -> FloatArray:
            return coo_array((weights, (cells, strata)), shape=shape).toarray()

        counts = cross_tabulate(np.ones(len(values)))
        self.sizes = counts.sum(axis=1)
        self.fractions = counts / self.sizes[:, None]
        self.means = np.bincount(cells, values) / self.sizes
        self.inverse = np.zeros((shape[1], shape[1]))
        normal_matrix = np.diag(counts.sum(axis=0)) - counts.T @ self.fractions
        self.inverse[1:, 1:] = np.linalg.inv(normal_matrix[1:, 1:])
        centred = values - self.means[cells]
        self.effects = self.inverse @ np.bincount(strata, centred)
        residuals = centred - self.effects[strata] + (self.fractions @ self.effects)[cells]
        self.residual_dof = len(values) - sum(shape) + 1
        self.pooled_variance = residuals @ residuals / (self.residual_dof or np.nan)

        projected = self.fractions @ self.inverse
        leverage = (1 / self.sizes + (projected * self.fractions).sum(axis=1))[cells]
        leverage += self.inverse[strata, strata] - 2 * projected[cells, strata]
        # A row with leverage 1 is fitted exactly, so it takes the pooled variance instead.
        is_free = leverage < 1 - 1e-9
        self.residuals = np.where(is_free, residuals / np.sqrt(1 - leverage), 0)
        variances = cross_tabulate(np.where(is_free, self.residuals**2, self.pooled_variance))
        self.variance_sums = variances.sum(axis=1)
        self.cross_terms = variances - self.variance_sums[:, None] * self.fractions
        self._normal_covariance = np.diag(variances.sum(axis=0)) - variances.T @ self.fractions
        self._normal_covariance -= self.fractions.T @ self.cross_terms

    def compute_shift_variance(self, shifts: FloatArray, cross_terms: FloatArray) -> FloatArray:
        """Return the variance that adding `shifts @ effects` adds to each estimate.

        `cross_terms` are those of the unadjusted estimates.
        """
        projected = shifts @ self.inverse
        return (projected * (projected @ self._normal_covariance + 2 * cross_terms)).sum(axis=1)


def _estimate_means(fit: _TwoWayFit) -> dict[str, FloatArray]:
    """Return each cell's standardized mean and its 95% confidence interval."""
    shifts = fit.sizes @ fit.fractions / fit.sizes.sum() - fit.fractions
    variance = fit.variance_sums / fit.sizes**2
    variance += fit.compute_shift_variance(shifts, fit.cross_terms / fit.sizes[:, None])
    mean = fit.means + shifts @ fit.effects
    margin_of_error = stdtrit(fit.sizes - 1, 0.975) * np.sqrt(np.maximum(variance, 0))
    return {"mean": mean, "low": mean - margin_of_error, "high": mean + margin_of_error}


def _estimate_differences(
    fit: _TwoWayFit, families: IntArray, covariances: FloatArray
) -> dict[str, FloatArray]:
    """Return each cell's difference from the rest of its family, with its p-value and interval.

    `covariances` are between the sums of a cell and of that rest, from articles that are in both.
    """

    def sum_rest(values: FloatArray) -> FloatArray:
        """Return, for each cell, the sum of `values` over the other cells of its family."""
        totals = np.zeros((families.max() + 1, *values.shape[1:]))
        np.add.at(totals, families, values)
        return totals[families] - values

    sizes, rest_sizes = fit.sizes, sum_rest(fit.sizes)
    shifts = sum_rest(sizes[:, None] * fit.fractions) / rest_sizes[:, None] - fit.fractions
    difference = fit.means - sum_rest(sizes * fit.means) / rest_sizes + shifts @ fit.effects

    overlap_variance = (sum_rest(covariances) - covariances) / rest_sizes**2
    overlap_variance -= 2 * covariances / (sizes * rest_sizes)
    cell_variance = fit.variance_sums / sizes**2
    unadjusted_variance = cell_variance + sum_rest(fit.variance_sums) / rest_sizes**2
    cross_terms = fit.cross_terms / sizes[:, None] - sum_rest(fit.cross_terms) / rest_sizes[:, None]
    welch_variance = unadjusted_variance + fit.compute_shift_variance(shifts, cross_terms)
    shift_factor = (shifts @ fit.inverse * shifts).sum(axis=1)
    student_variance = fit.pooled_variance * (1 / sizes + 1 / rest_sizes + shift_factor)
    fraction = (cell_variance + _MIN_VARIANCE) / (unadjusted_variance + 2 * _MIN_VARIANCE)
    welch_dof = 1 / (fraction**2 / (sizes - 1) + (1 - fraction) ** 2 / (rest_sizes - 1))

    # Welch's test rejects too often where a sample variance can be far too low by chance: in
    # small groups and in skewed values. There, Student's test is used if it is more conservative.
    is_skewed = abs(np.mean(fit.residuals**3)) > _MAX_WELCH_SKEW * np.mean(fit.residuals**2) ** 1.5
    is_small = np.minimum(sizes, rest_sizes) < _MIN_WELCH_SIZE
    variances = [welch_variance, np.where(is_skewed | is_small, student_variance, welch_variance)]
    standard_errors = np.sqrt(np.maximum(np.stack(variances) + overlap_variance, _MIN_VARIANCE))
    degrees_of_freedom = np.stack([welch_dof, np.full(len(sizes), fit.residual_dof)])
    degrees_of_freedom[:, (sizes < 2) | (rest_sizes < 2)] = np.nan
    margin_of_error = (stdtrit(degrees_of_freedom, 0.975) * standard_errors).max(axis=0)
    p_values = (2 * stdtr(degrees_of_freedom, -np.abs(difference) / standard_errors)).max(axis=0)

    # The two cells of a family of two share one test.
    is_pair = np.bincount(families)[families] == 2
    test_ids = _compact_codes(np.where(is_pair, -1 - families, np.arange(len(families))))
    test_p_values = np.zeros(test_ids.max() + 1)
    np.maximum.at(test_p_values, test_ids, p_values)
    return {
        "difference": difference,
        "p": apply_holm_correction(test_p_values)[test_ids],
        "difference_low": difference - margin_of_error,
        "difference_high": difference + margin_of_error,
    }


def estimate_cells(
    values: FloatArray, cells: IntArray, families: IntArray, strata: IntArray, articles: IntArray
) -> dict[str, FloatArray]:
    """Return the `ESTIMATE_COLUMNS` of each distinct code in `cells`, in ascending order.

    Every argument has one element for each article in each of its cells.
    """
    cells, families = _compact_codes(cells), _compact_codes(families)
    cell_families = np.zeros(cells.max() + 1, dtype=np.intp)
    cell_families[cells] = families
    with np.errstate(divide="ignore", invalid="ignore"):
        fit = _TwoWayFit(values, cells, _compact_codes(strata))
        # A cluster is one article's rows in one family, whose residuals are correlated.
        clusters = _compact_codes(articles * (families.max() + 1) + families)
        other_residuals = np.bincount(clusters, fit.residuals)[clusters] - fit.residuals
        covariances = np.bincount(cells, fit.residuals * other_residuals).astype(float)
        return _estimate_means(fit) | _estimate_differences(fit, cell_families, covariances)
