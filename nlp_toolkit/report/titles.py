"""What each metric is called on a page, by its name in the tables."""

METRIC_TITLES = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "prevalence": "Event rate",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "brier": "Brier score",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "gwet_ac1": "Gwet's AC1",
    "raw_agreement": "Raw agreement",
}


def titles_of(*metrics: str) -> dict[str, str]:
    """The columns of a table, in this order."""
    return {metric: METRIC_TITLES[metric] for metric in metrics}
