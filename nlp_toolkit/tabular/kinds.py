"""Every risk model by name, with all that sets it apart. A new one is a class like `task.RiskModel`, and an entry."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from nlp_toolkit.errors import InputError, require
from nlp_toolkit.models.catalogue import Catalogue, class_of
from nlp_toolkit.phrasing import listing

if TYPE_CHECKING:
    from nlp_toolkit.tabular.task import RiskModel

# The published protocol's p-values for a variable to enter backward elimination, and to stay.
ENTER = 0.10
STAY = 0.05
MOST_TERMS = 500  # in a logistic regression, each step of which inverts a matrix of this size
REBALANCING = ("weights", "smote")  # what `Cases.rebalanced` does


@dataclass(frozen=True)
class Kind:
    """What an entry point of the group `nlp_toolkit.risk_models` names."""

    source: "type[RiskModel] | str"  # the class, or "module:Class"
    description: str  # for the methods paragraph
    resamples: int = 100  # by default
    needs: tuple[str, str] | None = None  # a module, and the extra that installs it
    _: KW_ONLY
    imbalance: tuple[str, ...] = ()  # the values of `imbalance` that it acts on; with none, it ignores the setting
    selection: str | None = None  # a sentence on how it eliminates variables; with none, it ignores `select`
    uses_trees: bool = False  # whether `trees` sets its size
    most_terms: int | None = None  # where there is a limit, it also needs two cases for each term
    shap_scale: str = "log odds"
    optimism_corrected: bool = False  # it is always bootstrapped, and what is saved is the model's `shrunk`
    odds_ratios: bool = False  # it is a LogisticRisk, for which `inference` makes a paper's tables
    quick: bool = False  # a fit to a small table takes less time than sending it to another process
    resamples_per_job: int = 2  # a job should outlast the cost of starting it

    @property
    def model(self) -> "type[RiskModel]":
        return class_of(self.source)


DEFAULT_KINDS = ("logistic", "forest")
_BUILT_IN = {
    "logistic": Kind(
        "nlp_toolkit.tabular.models.logistic:LogisticRisk",
        "logistic regression",
        resamples=1000,
        selection=(
            f"For logistic regression, variables with Wald p < {ENTER} on their own entered backward elimination, "
            f"and stayed at p < {STAY}; a category's levels moved together."
        ),
        most_terms=MOST_TERMS,
        optimism_corrected=True,
        odds_ratios=True,
        quick=True,
        resamples_per_job=10,
    ),
    "forest": Kind(
        "nlp_toolkit.tabular.models.forest:Forest",
        "a random forest",
        imbalance=(*REBALANCING, "balanced"),
        selection=(
            "For the forest, variables were eliminated by impurity importance, and their number was chosen by "
            "average precision on a quarter of the training patients."
        ),
        uses_trees=True,
        shap_scale="risk",
    ),
    "lightgbm": Kind(
        "nlp_toolkit.tabular.models.boosting:LightGbm",
        "LightGBM, with its rounds chosen on a quarter of the training patients",
        needs=("lightgbm", "risk"),
        imbalance=REBALANCING,
    ),
    "catboost": Kind(
        "nlp_toolkit.tabular.models.boosting:CatBoost",
        "CatBoost, with its rounds chosen on a quarter of the training patients",
        needs=("catboost", "risk"),
        imbalance=REBALANCING,
    ),
    "tabnet": Kind(
        "nlp_toolkit.tabular.models.tabnet:TabNet",
        "TabNet, stopped early on a quarter of the training patients",
        resamples=30,
        needs=("keras", "deep"),
        imbalance=REBALANCING,
    ),
}
KINDS = Catalogue("nlp_toolkit.risk_models", Kind, _BUILT_IN)


def check_kind(name: str) -> str:
    """The registered spelling of a model that can run here."""
    key = name.strip().lower()
    if key not in KINDS:
        raise InputError(f"A risk model must be one of {listing(KINDS, len(KINDS))}, not {name!r}.")
    needs = KINDS[key].needs
    if needs:
        require(*needs, f"The model {key}")
    return key
