"""Logistic regression that is drawn towards a first guess."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def fit_logistic(
    inputs: Any, labels: np.ndarray, weights: np.ndarray, guess: np.ndarray, stiffness: np.ndarray, **options: Any
) -> np.ndarray:
    """A coefficient for each column of a dense or sparse matrix. `options` go to SciPy's L-BFGS-B."""

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        logits, pull = inputs @ line.astype(inputs.dtype), stiffness * (line - guess)
        total = weights @ (np.logaddexp(0, logits) - labels * logits) + pull @ (line - guess) / 2
        return total, inputs.T @ (weights * (expit(logits) - labels)).astype(inputs.dtype) + pull

    return minimize(loss, guess, jac=True, method="L-BFGS-B", **options).x


def fit_slopes(values: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> list[float]:
    """A positive slope for each column, then the offset. A weak pull towards slopes of 1 keeps them finite."""
    inputs, guess = np.column_stack([values, np.ones(len(values))]), np.append(np.ones(values.shape[1]), 0)
    bounds = [(0.01, 20)] * values.shape[1] + [(None, None)]
    return fit_logistic(inputs, labels, weights, guess, np.where(guess, 1e-4, 1e-5), bounds=bounds).tolist()
