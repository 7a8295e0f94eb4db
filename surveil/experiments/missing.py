"""Cost functions, posteriors and the choice of k (sections 6.2 and 6.3)."""

from itertools import product
from typing import get_args

import numpy as np

from surveil.cascade.model import Posterior
from surveil.evaluation.plots import Chart, Series
from surveil.evaluation.tables import Table
from surveil.experiments.lab import Findings, Lab, together
from surveil.experiments.trials import FALSE_RATES, Method, Trial, Trials
from surveil.training.recipe import Cost

PERCENTS = (30, 50, 60)
ESTIMATES: tuple[Posterior, ...] = ("boost", "knn", "comb")
NEIGHBOURS = (1, 3, 7, 15)
READ_AT = (0.001, 0.01, 0.1)  # false positive rates


def costs(lab: Lab) -> Findings:
    """Figure 13, and tables 1 and 2."""
    parts = []
    for percent in PERCENTS:
        trials = {
            (posterior, cost): _run(lab, percent, Method(posterior, cost))
            for posterior, cost in product(ESTIMATES, get_args(Cost))
        }
        charts = [
            _chart(f"P_{posterior}, {percent}% missing", {cost: trials[posterior, cost] for cost in get_args(Cost)})
            for posterior in ESTIMATES
        ]
        parts.append(Findings([_table(percent, {f"P_{a}, {b}": trial for (a, b), trial in trials.items()})], charts))
    return together(parts)


def posteriors(lab: Lab) -> Findings:
    """Figures 14 and 16. As there, P_knn has k = 7 and P_comb k = 3. New thresholds on H itself are a control."""
    methods = {
        "naive": Method(),
        "H, new thresholds": Method("sum"),
        "P_boost": Method("boost"),
        "P_knn": Method("knn", k=7),
        "P_comb": Method("comb"),
    }
    return _by_percent(lab, methods, {"none missing": _run(lab, 0, Method())})


def neighbours(lab: Lab) -> Findings:
    """Figure 15."""
    return _by_percent(lab, {f"k = {k}": Method("knn", k=k) for k in NEIGHBOURS}, {})


def _run(lab: Lab, percent: int, method: Method) -> Trial:
    return lab.shared.setdefault("trials", Trials(lab)).run(percent, method)


def _by_percent(lab: Lab, methods: dict[str, Method], always: dict[str, Trial]) -> Findings:
    parts = []
    for percent in PERCENTS:
        trials = always | {name: _run(lab, percent, method) for name, method in methods.items()}
        parts.append(Findings([_table(percent, trials)], [_chart(f"{percent}% missing", trials)]))
    return together(parts)


def _table(percent: int, trials: dict[str, Trial]) -> Table:
    def spread(values: np.ndarray) -> str:
        return f"{values.mean():.1f} ± {values.std():.1f}"

    columns = np.searchsorted(FALSE_RATES, np.array(READ_AT) * 0.999)
    return Table(
        f"{percent}% missing: TP and FP at the thresholds, %; levels for a false window; TP on the ROC curve",
        ["method", "TP", "FP", "levels", *(f"at FP {100 * rate:g}" for rate in READ_AT)],
        [
            [name, spread(one.true), spread(one.false), f"{one.levels.mean():.2f}", *map(spread, one.roc[:, columns].T)]
            for name, one in trials.items()
        ],
    )


def _chart(title: str, trials: dict[str, Trial]) -> Chart:
    series = [
        Series(name, FALSE_RATES.tolist(), one.roc.mean(axis=0).tolist(), one.roc.std(axis=0).tolist())
        for name, one in trials.items()
    ]
    return Chart(title, "false positive rate", series)
