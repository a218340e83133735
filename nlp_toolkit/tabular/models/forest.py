"""`forest`: scikit-learn's trees, grown without the checks that cost more than a small tree does."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csc_matrix
from scipy.special import logit

from nlp_toolkit.kernels import kernel
from nlp_toolkit.stats.metrics import ranking_scores
from nlp_toolkit.tabular.task import Cases

Array = np.ndarray
SMALLEST_SPLIT = 10  # cases, as in ranger's probability forests
RANKING_TREES, EXPLAINED_TREES = 200, 200
SPARSE_BELOW = 0.1


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees, end to end. A node's left child follows it; `right` is -1 at a leaf."""

    used: Array
    roots: Array
    right: Array
    term: Array  # an index into `used`
    threshold: Array
    risk: Array
    cover: Array
    importance: Array  # impurity, per used term

    @classmethod
    def fit(cls, cases: Cases) -> Self:
        used = _eliminate(cases) if cases.select else np.arange(len(cases.group))
        return cls.grow(cases.rebalanced(), used, cases.trees)

    @classmethod
    def grow(cls, cases: Cases, used: Array, trees: int) -> Self:
        from sklearn.tree._criterion import MSE
        from sklearn.tree._splitter import BestSparseSplitter, BestSplitter
        from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

        x, n = np.asfortranarray(cases.x[:, used], np.float32), len(cases.y)
        sparse = np.count_nonzero(x) < SPARSE_BELOW * x.size
        x, y, random = csc_matrix(x) if sparse else x, cases.y[:, None].copy(), np.random.default_rng(cases.seed)
        # On an outcome of 0 or 1, squared error chooses the same splits as Gini impurity.
        tried, state = max(1, int(len(used) ** 0.5)), np.random.RandomState(cases.seed)
        splitter = (BestSparseSplitter if sparse else BestSplitter)(MSE(1, n), tried, 1, 0.0, state, None)
        builder = DepthFirstTreeBuilder(splitter, SMALLEST_SPLIT, 1, 0.0, 2**31 - 1, 0.0)
        strata, outputs, grown = _strata(cases), np.ones(1, np.intp), []
        for _ in range(trees):
            tree = Tree(len(used), outputs, 1)
            drawn = np.concatenate([rows[random.integers(len(rows), size=size)] for rows, size in strata])
            weights = np.bincount(drawn, minlength=n).astype(float)
            builder.build(tree, x, y, weights, None)
            grown.append(
                (
                    tree.children_right,
                    tree.feature,
                    tree.threshold,
                    tree.value[:, 0, 0],
                    tree.weighted_n_node_samples,
                    tree.impurity,
                )
            )
        sizes = np.array([len(tree[0]) for tree in grown])
        right, term, threshold, risk, cover, impurity = map(np.concatenate, zip(*grown, strict=True))
        roots, split = sizes.cumsum() - sizes, np.flatnonzero(right >= 0)
        right[split] += roots.repeat(sizes)[split]
        loss = impurity * cover
        importance = np.bincount(term[split], loss[split] - loss[split + 1] - loss[right[split]], len(used))
        nodes = (
            right.astype(np.int32),
            term.astype(np.int32),
            threshold,
            risk.astype(np.float32),
            cover.astype(np.float32),
        )
        return cls(used, roots, *nodes, importance)

    def log_odds(self, x: Array) -> Array:
        x = np.ascontiguousarray(x[:, self.used], np.float32)
        return logit(_mean_risk(x, self.roots, self.right, self.term, self.threshold, self.risk).clip(1e-3, 1 - 1e-3))

    def shap(self, x: Array) -> Array:
        """On the scale of risk, from the first trees."""
        import shap

        ends, trees = np.r_[self.roots, len(self.right)][: EXPLAINED_TREES + 1], []
        for first, last in zip(ends, ends[1:], strict=False):
            right = np.where(self.right[first:last] < 0, -1, self.right[first:last] - first)
            left = np.where(right < 0, -1, np.arange(1, last - first + 1))
            trees.append(
                {
                    "children_left": left, "children_right": right, "children_default": left,
                    "features": self.term[first:last], "thresholds": self.threshold[first:last],
                    "values": self.risk[first:last, None].astype(float) / (len(ends) - 1),
                    "node_sample_weight": self.cover[first:last].astype(float),
                }
            )  # fmt: skip
        return shap.TreeExplainer({"trees": trees}).shap_values(x[:, self.used].astype(np.float32).astype(float))


def schedule(variables: int) -> list[int]:
    """The counts that elimination passes through: halving to 500, then by 50, and for a small table by thirds."""
    counts = [variables]
    while (count := counts[-1]) > (50 if variables > 500 else 2):
        counts.append(
            max(count // 2, 500) if count > 500 else (count - 1) // 50 * 50 if count > 100 else count * 2 // 3
        )
    return counts


def _eliminate(cases: Cases) -> Array:
    """Drop the least important variables step by step, and keep the set that does best on a held-out quarter."""
    train, test = cases.for_tuning()
    used, counts = np.arange(len(cases.group)), schedule(cases.group.max() + 1)
    best, highest = used, -np.inf
    for count, following in zip(counts, [*counts[1:], 0], strict=True):
        forest = Forest.grow(replace(train, seed=cases.seed + count), used, min(cases.trees, RANKING_TREES))
        if count <= 500 and (precision := ranking_scores(test.y, forest.log_odds(test.x))[1]) >= highest:
            best, highest = used, precision
        groups, which = np.unique(cases.group[used], return_inverse=True)
        kept = groups[np.argsort(-np.bincount(which, forest.importance), kind="stable")[:following]]
        used = used[np.isin(cases.group[used], kept)]
    return best


def _strata(cases: Cases) -> list[tuple[Array, int]]:
    """Rows to draw from, each listed in proportion to its weight, and how many a tree draws."""
    whole = (cases.weights % 1 == 0).all()
    rows = np.arange(len(cases.y)).repeat(
        np.ceil(cases.weights * (1 if whole else 20 / cases.weights.mean())).astype(int)
    )
    classes = [rows[cases.y[rows] == outcome] for outcome in (0, 1)]
    if cases.imbalance == "balanced" and (rarer := min(map(len, classes))):
        return [(own, rarer) for own in classes]
    return [(rows, round(cases.weights.sum()))]


@kernel()
def _mean_risk(x: Array, roots: Array, right: Array, term: Array, threshold: Array, risk: Array) -> Array:
    total = np.zeros(len(x))
    for root in roots:
        for i in range(len(x)):
            node = root
            while right[node] >= 0:
                node = node + 1 if x[i, term[node]] <= threshold[node] else right[node]
            total[i] += risk[node]
    return total / len(roots)
