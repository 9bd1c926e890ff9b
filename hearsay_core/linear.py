"""Logistic models, kept as one array: a slope for each input, then the intercept."""

import numpy as np

_LEAST_SLOPE = 1e-3


def balanced(is_fake: np.ndarray) -> np.ndarray:
    """Weigh rows so that the two classes weigh the same, with a mean of 1."""
    return 0.5 / np.where(is_fake, is_fake.mean(), 1 - is_fake.mean())


def fit_logistic(
    inputs: np.ndarray, is_fake: np.ndarray, weight: np.ndarray, c: float
) -> np.ndarray:
    """Standardise and fit; the scaler is folded into the result."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(inputs)
    # The strength rides on the weights, since scikit-learn is renaming its own parameter for it.
    model = LogisticRegression(max_iter=2000).fit(scaler.transform(inputs), is_fake, c * weight)
    slopes = model.coef_[0] / scaler.scale_
    return np.append(slopes, model.intercept_[0] - slopes @ scaler.mean_)


def logits(line: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Apply a fitted line to rows of inputs, or to one score a row."""
    return inputs.reshape(len(inputs), len(line) - 1) @ line[:-1] + line[-1]


def fit_platt(scores: np.ndarray, is_fake: np.ndarray) -> np.ndarray:
    """Map scores to prior-neutral log-likelihood ratios. It never reverses their order."""
    line = fit_logistic(scores[:, None].astype(float), is_fake, balanced(is_fake), c=1.0)
    if line[0] > 0:
        return line
    slope = _LEAST_SLOPE / (scores.std() or 1)
    return np.array([slope, -slope * scores.mean()])
