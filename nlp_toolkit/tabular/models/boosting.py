"""`lightgbm` and `catboost`. The number of rounds is chosen on a held-out quarter, and each is saved as text."""

import json
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from nlp_toolkit.arrays import Floats, Ints
from nlp_toolkit.tabular.task import Cases

ROUNDS = 1000  # at most
FEWEST_ROUNDS = 20  # a small held-out quarter can stop at once by chance
PATIENCE = 30  # rounds without a gain
RATE = 0.05  # slow learning and shallow trees suit tables of a few hundred events


@dataclass(frozen=True, eq=False)
class LightGbm:
    used: Ints
    text: str

    @classmethod
    def fit(cls, cases: Cases) -> Self:
        import lightgbm

        def data(part: Cases) -> Any:
            return lightgbm.Dataset(part.x, part.y, weight=part.weights)

        settings = {
            "objective": "binary",
            "learning_rate": RATE,
            "num_leaves": 8,
            "min_data_in_leaf": 10,
            "lambda_l2": 5,
            "feature_fraction_bynode": 0.5,
            "num_threads": 1,
            "force_col_wise": True,
            "seed": cases.seed,
            "verbose": -1,
        }
        train, test = cases.for_tuning()
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        rounds = lightgbm.train(settings, data(train), ROUNDS, [data(test)], callbacks=[stop]).best_iteration
        booster = lightgbm.train(settings, data(cases.rebalanced()), max(rounds, FEWEST_ROUNDS))
        return cls(np.arange(len(cases.group)), booster.model_to_string())

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.text)

    def log_odds(self, x: Floats) -> Floats:
        return self._booster.predict(x, raw_score=True, num_threads=1)

    def shap(self, x: Floats) -> Floats:
        return self._booster.predict(x, pred_contrib=True, num_threads=1)[:, :-1]


@dataclass(frozen=True, eq=False)
class CatBoost:
    used: Ints
    text: str

    @classmethod
    def fit(cls, cases: Cases) -> Self:
        from catboost import CatBoostClassifier, Pool

        def data(part: Cases) -> Any:
            return Pool(part.x, part.y, weight=part.weights.astype(float), thread_count=1)

        settings = {
            "learning_rate": RATE,
            "depth": 4,
            "border_count": 64,
            "boost_from_average": True,
            "thread_count": 1,
            "random_seed": cases.seed,
            "logging_level": "Silent",
            "allow_writing_files": False,
            "allow_const_label": True,
        }
        train, test = cases.for_tuning()
        trial = CatBoostClassifier(ROUNDS, early_stopping_rounds=PATIENCE, **settings)
        trial.fit(data(train), eval_set=data(test))
        model = CatBoostClassifier(max(trial.tree_count_, FEWEST_ROUNDS), **settings).fit(data(cases.rebalanced()))
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.json")
            model.save_model(str(file), "json")
            saved = json.loads(file.read_bytes())
        del saved["model_info"]  # the time and machine of training
        return cls(np.arange(len(cases.group)), json.dumps(saved))

    @cached_property
    def _booster(self) -> Any:
        from catboost import CatBoost

        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.json")
            file.write_text(self.text, encoding="utf-8")
            return CatBoost({"loss_function": "Logloss"}).load_model(str(file), "json")

    def log_odds(self, x: Floats) -> Floats:
        return self._booster.predict(x, "RawFormulaVal", thread_count=1)

    def shap(self, x: Floats) -> Floats:
        from catboost import Pool

        return self._booster.get_feature_importance(Pool(x), "ShapValues", thread_count=1)[:, :-1]
