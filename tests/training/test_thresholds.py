import numpy as np
import pytest

from surveil.training.logistic import fit_slopes
from surveil.training.thresholds import optimal_threshold

FACES, OTHERS = np.array([3.0, 6, 7, 8, 9]), np.array([0.0, 1, 2, 4, 5])


@pytest.mark.parametrize(
    ("cost", "d_min", "f_max", "expected"),
    [
        ("TP_cost", 1.0, 0.5, 2.5),  # the highest that keeps every face
        ("TP_cost", 0.8, 0.5, 5.5),
        ("FP_cost", 1.0, 0.2, 4.5),  # the lowest that passes one of the five others
        ("FP_cost", 1.0, 0.6, 1.5),
        ("FP_TP_cost", 1.0, 0.4, 2.5),  # meets both goals
        ("FP_TP_cost", 1.0, 0.0, 5.5),  # costs 0.2 for a face, where 2.5 would cost 0.4
    ],
)
def test_algorithm_2_on_a_worked_example(cost, d_min, f_max, expected):
    assert optimal_threshold(FACES, OTHERS, d_min, f_max, cost) == expected


@pytest.mark.parametrize("seed", range(20))
def test_the_detection_goal_is_met_with_ties_and_close_values(seed):
    rng = np.random.default_rng(seed)
    faces, others = np.float32(1) + rng.integers(0, rng.integers(1, 9), (2, 50)).astype(np.float32) * np.float32(2**-23)
    d_min = rng.uniform(0.3, 1)
    threshold = np.float32(optimal_threshold(faces, others, d_min, 0.5, "TP_cost"))
    assert (faces >= threshold).mean() >= d_min
    assert (faces > faces[faces >= threshold].min()).mean() < d_min


def test_platt_scaling_recovers_the_true_log_odds():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 2, (20000, 1))
    labels = rng.random(20000) < 1 / (1 + np.exp(-(1.5 * values[:, 0] - 2)))
    assert fit_slopes(values, labels, np.full(20000, 1 / 20000)) == pytest.approx([1.5, -2], abs=0.1)
