"""`forest`: scikit-learn's trees, grown with the checks switched off that cost more than a small tree does."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csc_matrix
from scipy.special import logit

from nlp_toolkit.arrays import Floats, Ints, Numbers
from nlp_toolkit.kernels import kernel
from nlp_toolkit.stats.metrics import ranking_scores
from nlp_toolkit.tabular.task import Cases

SMALLEST_SPLIT = 10  # cases, as in ranger's probability forests
RANKING_TREES = 200  # enough to rank the variables at each step of elimination
EXPLAINED_TREES = 200  # SHAP values cost time for each tree, and have settled by then
SPARSE_BELOW = 0.1  # the share of cells that are not 0, under which a sparse matrix is quicker
LEAST_RISK = 1e-3  # keeps the log odds finite where every tree agrees
COPIES = 20  # of a row of mean weight in the list that trees draw from, where weights are not whole numbers
# The published schedule of elimination halves the variables down to one count, and then takes away a fixed step.
HALVE_TO = 500
STEP = 50


class _Nodes(NamedTuple):
    """Of one tree or of many, as scikit-learn numbers them: depth first."""

    right: Ints
    term: Ints
    threshold: Floats
    risk: Floats
    cover: Floats  # the weight of the cases that reach it
    impurity: Floats


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, end to end. A node's left child follows it; `right` is -1 at a leaf."""

    used: Ints
    roots: Ints
    right: Ints
    term: Ints  # an index into `used`
    threshold: Floats
    risk: Floats
    cover: Floats
    importance: Floats  # impurity, per used term

    @classmethod
    def fit(cls, cases: Cases) -> Self:
        used = _eliminate(cases) if cases.select else np.arange(len(cases.group))
        return cls.grow(cases.rebalanced(), used, cases.trees)

    @classmethod
    def grow(cls, cases: Cases, used: Ints, trees: int) -> Self:
        grown = _grow_trees(cases, used, trees)
        nodes = _Nodes(*map(np.concatenate, zip(*grown, strict=True)))
        sizes = np.array([len(tree.right) for tree in grown])
        roots = sizes.cumsum() - sizes
        right = np.where(nodes.right >= 0, nodes.right + roots.repeat(sizes), -1)

        splits = np.flatnonzero(right >= 0)
        loss = nodes.impurity * nodes.cover
        gain = loss[splits] - loss[splits + 1] - loss[right[splits]]
        return cls(
            used=used,
            roots=roots,
            right=right.astype(np.int32),
            term=nodes.term.astype(np.int32),
            threshold=nodes.threshold,
            risk=nodes.risk.astype(np.float32),
            cover=nodes.cover.astype(np.float32),
            importance=np.bincount(nodes.term[splits], gain, len(used)).astype(float),
        )

    def log_odds(self, x: Floats) -> Floats:
        x = np.ascontiguousarray(x[:, self.used], np.float32)
        risk = _mean_risk(x, self.roots, self.right, self.term, self.threshold, self.risk)
        return logit(risk.clip(LEAST_RISK, 1 - LEAST_RISK))

    def shap(self, x: Floats) -> Floats | None:
        """On the scale of risk, from the first trees. The forest itself does not need the package."""
        if find_spec("shap") is None:
            return None
        import shap

        count = min(len(self.roots), EXPLAINED_TREES)
        bounds = np.r_[self.roots, len(self.right)]
        trees = [self._for_shap(bounds[tree], bounds[tree + 1], count) for tree in range(count)]
        as_trained = x[:, self.used].astype(np.float32).astype(float)
        return shap.TreeExplainer({"trees": trees}).shap_values(as_trained)

    def _for_shap(self, start: int, end: int, trees: int) -> dict[str, Numbers]:
        """One tree, whose values are divided so that `trees` of them add up to their mean."""
        is_leaf = self.right[start:end] < 0
        left = np.where(is_leaf, -1, np.arange(end - start) + 1)
        return {
            "children_left": left,
            "children_right": np.where(is_leaf, -1, self.right[start:end] - start),
            "children_default": left,
            "features": self.term[start:end],
            "thresholds": self.threshold[start:end],
            "values": self.risk[start:end, None].astype(float) / trees,
            "node_sample_weight": self.cover[start:end].astype(float),
        }


def _grow_trees(cases: Cases, used: Ints, trees: int) -> list[_Nodes]:
    """Regression trees: on an outcome of 0 or 1, squared error chooses the same splits as Gini impurity."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    x: Any = np.asfortranarray(cases.x[:, used], np.float32)  # unchecked, a tree takes no other precision
    if np.count_nonzero(x) < SPARSE_BELOW * x.size:
        x = csc_matrix(x)
    strata = _strata(cases)
    random = np.random.default_rng(cases.seed)
    learner = DecisionTreeRegressor(
        min_samples_split=SMALLEST_SPLIT,
        max_features=max(1, int(len(used) ** 0.5)),
        random_state=np.random.RandomState(cases.seed),  # which moves on with each fit
    )
    grown = []
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for _ in range(trees):
            drawn = np.concatenate([rows[random.integers(len(rows), size=size)] for rows, size in strata])
            weights = np.bincount(drawn, minlength=len(cases.y)).astype(float)
            tree = learner.fit(x, cases.y, sample_weight=weights, check_input=False).tree_
            nodes = _Nodes(
                right=tree.children_right,
                term=tree.feature,
                threshold=tree.threshold,
                risk=tree.value[:, 0, 0],
                cover=tree.weighted_n_node_samples,
                impurity=tree.impurity,
            )
            grown.append(nodes)
    return grown


def schedule(variables: int) -> list[int]:
    """The counts that elimination passes through: halving to 500, then by 50, and from 100 down by thirds."""
    fewest = STEP if variables > HALVE_TO else 2
    count = variables
    counts = [count]
    while count > fewest:
        if count > HALVE_TO:
            count = max(count // 2, HALVE_TO)
        elif count > 2 * STEP:
            count = (count - 1) // STEP * STEP
        else:
            count = count * 2 // 3
        counts.append(count)
    return counts


def _eliminate(cases: Cases) -> Ints:
    """Drop the least important variables step by step, and keep the set that does best on a held-out quarter."""
    train, test = cases.for_tuning()
    counts = schedule(cases.group.max() + 1)
    used = np.arange(len(cases.group))
    best = used
    highest = -np.inf
    for count, next_count in zip(counts, [*counts[1:], 0], strict=True):
        forest = Forest.grow(replace(train, seed=cases.seed + count), used, min(cases.trees, RANKING_TREES))
        if count <= HALVE_TO:
            _, average_precision = ranking_scores(test.y, forest.log_odds(test.x))
            if average_precision >= highest:
                best = used
                highest = average_precision
        variables, variable_of_term = np.unique(cases.group[used], return_inverse=True)
        importance = np.bincount(variable_of_term, forest.importance)
        kept = variables[np.argsort(-importance, kind="stable")[:next_count]]
        used = used[np.isin(cases.group[used], kept)]
    return best


def _strata(cases: Cases) -> list[tuple[Ints, int]]:
    """Rows to draw from, each listed in proportion to its weight, and how many a tree draws."""
    are_whole = (cases.weights % 1 == 0).all()
    scale = 1 if are_whole else COPIES / cases.weights.mean()
    copies = np.ceil(cases.weights * scale).astype(int)
    rows = np.arange(len(cases.y)).repeat(copies)
    by_outcome = [rows[cases.y[rows] == outcome] for outcome in (0, 1)]
    rarer = min(map(len, by_outcome))
    if cases.imbalance == "balanced" and rarer:
        return [(stratum, rarer) for stratum in by_outcome]
    return [(rows, round(cases.weights.sum()))]


@kernel()
def _mean_risk(x: Floats, roots: Ints, right: Ints, term: Ints, threshold: Floats, risk: Floats) -> Floats:
    total = np.zeros(len(x))
    for root in roots:
        for i in range(len(x)):
            node = root
            while right[node] >= 0:
                node = node + 1 if x[i, term[node]] <= threshold[node] else right[node]
            total[i] += risk[node]
    return total / len(roots)
