"""The classifier's held-out accuracy with its defaults, beside logistic regression. About ten minutes."""

import common
import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from binperc.sklearn import BinaryPerceptronClassifier

SHUFFLES, SHUFFLES_OF_MANY_CLASSES = 5, 2
MODELS = {
    "Weights ±1": BinaryPerceptronClassifier(),
    "Weights 0 and ±1": BinaryPerceptronClassifier(alphabet=[-1, 0, 1]),
    "Logistic regression": LogisticRegression(max_iter=1000),
    "The larger class": DummyClassifier(),
}


def accuracy(model, x, y):
    """The mean over shuffles of three stratified folds, and the worst shuffle's."""
    model = make_pipeline(StandardScaler(), model)
    shuffles = SHUFFLES if len(set(y)) == 2 else SHUFFLES_OF_MANY_CLASSES
    folds = (StratifiedKFold(3, shuffle=True, random_state=seed) for seed in range(shuffles))
    scores = [cross_val_score(model, x, y, cv=each).mean() for each in folds]
    return f"{np.mean(scores):.3f} ({min(scores):.3f})"


if __name__ == "__main__":
    images, digits = load_digits(return_X_y=True)
    data = {f"Digit {digit} or not": (images, digits == digit) for digit in (8, 3)}
    data["All ten digits"] = images, digits
    data["Breast cancer"] = load_breast_cancer(return_X_y=True)
    common.table("", *data)
    for name, model in MODELS.items():
        common.row(name, *(accuracy(model, *each) for each in data.values()))
