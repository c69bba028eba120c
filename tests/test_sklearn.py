import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold, cross_validate, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import binperc as bp
from binperc.sklearn import BinaryPerceptronClassifier

STORAGE = {"objective": "satisfy", "fit_intercept": False}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([BinaryPerceptronClassifier(max_iterations=10, **settings) for settings in ({}, STORAGE)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_learns_real_digits():
    x, y = load_digits(n_class=2, return_X_y=True)
    names = np.array(["zero", "one"])[y]
    classifier = BinaryPerceptronClassifier(**STORAGE).fit(x[:200], names[:200])
    assert classifier.solved_
    assert set(classifier.coef_.ravel()) == {-1, 1}
    assert classifier.score(x[200:], names[200:]) > 0.9


def test_a_contradiction_costs_one_sample():
    x, y = np.random.default_rng(0).normal(size=(40, 101)), np.arange(40) % 2
    x[1] = x[0]
    with pytest.warns(ConvergenceWarning, match="1 of 40"):
        classifier = BinaryPerceptronClassifier(activation="square-wave:1.5", **STORAGE).fit(x, y)
    assert classifier.score(x, y) == 39 / 40


def test_predictions_use_the_activation_that_was_fitted():
    instance = bp.random_instance("sign", n=101, alpha=0.5)
    fitted = BinaryPerceptronClassifier(**STORAGE).fit(instance.patterns, instance.labels)
    fitted.set_params(activation="square-wave:0.5")
    assert np.array_equal(fitted.predict(instance.patterns), instance.labels)


@pytest.mark.slow
@pytest.mark.parametrize(("data", "least"), [("digit 8", 0.945), ("breast cancer", 0.96)])
def test_held_out_accuracy_on_real_data(data, least):
    x, y = load_digits(return_X_y=True) if data == "digit 8" else load_breast_cancer(return_X_y=True)
    model = make_pipeline(StandardScaler(), BinaryPerceptronClassifier())
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    scores = cross_validate(
        model, x, y == y.max() if data != "digit 8" else y == 8, cv=folds, scoring=["accuracy", "neg_log_loss"]
    )
    assert scores["test_accuracy"].mean() >= least
    assert -scores["test_neg_log_loss"].mean() < 0.17


def test_a_rare_class_is_learned_from_features_that_are_not_standardised():
    x, y = load_digits(return_X_y=True)
    train_x, test_x, train_y, test_y = train_test_split(x, y == 8, train_size=600, random_state=0)
    fitted = BinaryPerceptronClassifier(max_iterations=200).fit(train_x, train_y)
    assert fitted.score(test_x, test_y) > 0.93  # a constant guess has 0.90
    moved = BinaryPerceptronClassifier(max_iterations=200).fit(train_x + 1000, train_y)
    assert moved.score(test_x + 1000, test_y) > 0.93


def test_labels_that_the_features_dont_explain_get_the_constant_guess():
    x, y = np.random.default_rng(0).normal(size=(1060, 101)), np.arange(1060) % 5 == 0
    fitted = BinaryPerceptronClassifier(max_iterations=100).fit(x[:60], y[:60])
    assert not fitted.predict(x[60:]).any()
    assert fitted.predict_proba(x[60:])[:, 1] == pytest.approx(0.2, abs=0.01)


def test_a_class_that_no_plane_cuts_off_is_no_worse_than_the_constant_guess():
    x, y = load_iris(return_X_y=True)
    model = make_pipeline(StandardScaler(), BinaryPerceptronClassifier(max_iterations=50))
    scores = cross_validate(model, x, y == 1, cv=StratifiedKFold(3, shuffle=True, random_state=0))
    assert scores["test_score"].mean() >= 0.66


def test_with_even_classes_a_weak_signal_is_kept():
    instance = bp.random_instance("sign", n=201, alpha=10, planted=True)
    x, y = instance.patterns, instance.labels
    assert BinaryPerceptronClassifier(max_iterations=50).fit(x[:40], y[:40]).score(x[40:], y[40:]) > 0.55


@pytest.mark.parametrize("settings", [{}, STORAGE])
def test_weights_that_fit_every_sample_are_no_surer_than_they_are_right(settings):
    excesses = []
    for seed in range(4):  # 200 samples tell an accuracy only to 0.03
        instance = bp.random_instance("sign", n=301, alpha=10, planted=True, seed=seed)
        x, y = instance.patterns, instance.labels
        fitted = BinaryPerceptronClassifier(max_iterations=100, **settings).fit(x[:200], y[:200])
        assert fitted.score(x[:200], y[:200]) > 0.9
        excesses.append(fitted.predict_proba(x[200:]).max(axis=1).mean() - fitted.score(x[200:], y[200:]))
    assert np.mean(excesses) == pytest.approx(0, abs=0.08)


def test_a_solver_that_cant_learn_a_teacher_seeks_to_fit_every_sample():
    instance = bp.random_instance("sign", n=101, alpha=0.2)
    assert (
        BinaryPerceptronClassifier(solver=bp.SBPI(), max_iterations=100).fit(instance.patterns, instance.labels).solved_
    )


@pytest.mark.parametrize(("spec", "intercept"), [("sign", -0.8), ("square-wave:2", 0.3)])
def test_it_learns_a_teacher_with_its_intercept_and_noise(spec, intercept):
    random, n, p = np.random.default_rng(1), 201, 2000
    x, teacher = random.normal(size=(p, n)), random.choice([-1.0, 1.0], n)
    clean = bp.activation(spec).allows(x @ teacher / np.sqrt(n) + intercept, np.ones(p))
    y = clean ^ (random.random(p) < 0.05)
    fitted = BinaryPerceptronClassifier(activation=spec).fit(x, y)
    assert np.array_equal(fitted.coef_[0], teacher)
    assert fitted.intercept_ == pytest.approx([intercept], abs=0.02)
    assert fitted.noise_ == pytest.approx((y != clean).mean(), abs=0.005)
    assert fitted.violations_ == (fitted.predict(x) != y).sum()


def test_probabilities_are_those_of_a_teacher_with_field_noise():
    instance = bp.random_instance("sign", n=31, alpha=200, planted=True, noise=0.05, field_noise=0.4)
    fitted = BinaryPerceptronClassifier(fit_intercept=False).fit(instance.patterns, instance.labels)
    truth = 0.05 + 0.9 * ndtr(instance.fields(instance.teacher) / 0.4)
    assert fitted.intercept_.tolist() == [0]
    assert fitted.predict_proba(instance.patterns) == pytest.approx(np.column_stack([1 - truth, truth]), abs=0.025)


@pytest.mark.parametrize("objective", ["satisfy", "errors", "margin"])
def test_an_intercept_serves_the_other_objectives(objective):
    x, y = np.random.default_rng(0).normal(size=(120, 101)), np.arange(120) % 12 == 0  # past the capacity without one
    fitted = BinaryPerceptronClassifier(objective=objective, max_iterations=60).fit(x, y)
    assert fitted.solved_
    assert fitted.score(x, y) == 1


@pytest.mark.parametrize(
    "settings", [{"objective": "best"}, {"fit_intercept": "yes"}, {"objective": "teacher", "solver": bp.SBPI()}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(bp.BinpercError, match=r"objective|fit_intercept"):
        BinaryPerceptronClassifier(**settings).fit([[1, 2], [2, 1]], [0, 1])


def test_several_classes_with_ternary_weights():
    x, y = load_digits(n_class=4, return_X_y=True)
    x, names = (x - x.mean(axis=0)) / x.std(), np.array(list("dcba"))[y]
    model = BinaryPerceptronClassifier(alphabet=[-1, 0, 1], max_iterations=60).fit(x[::2], names[::2])
    assert (model.coef_.shape, set(model.coef_.ravel())) == ((4, 64), {-1, 0, 1})
    assert model.score(x[1::2], names[1::2]) > 0.95
    assert model.predict_proba(x[1::2]).max(axis=1).mean() == pytest.approx(model.score(x[1::2], names[1::2]), abs=0.04)
