"""Theory for other alphabets than ±1, and under conditioned planting."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq, minimize_scalar
from scipy.special import entr, erf, gammaln, log_ndtr, logsumexp, softmax
from scipy.stats import truncnorm

import binperc as bp
from binperc.model.alphabet import Alphabet
from binperc.model.ensemble import Ensemble
from binperc.theory.numerics.quadrature import FINE
from binperc.theory.planted.generalization import decided_overlap
from binperc.theory.replica.beliefs import planted_belief, storage_belief
from tests.helpers import reference

TERNARY, SIXTEEN = [-1, 0, 1], list(range(-5, 11))
CONDITIONED = {"planting": "conditioned"}
POWERS = {"field_noise": 1, "start": 2}  # of the weights' scale, by which an option grows


def gaussian_grid(count):
    z = np.linspace(-11, 11, count)
    return z, softmax(-(z**2) / 2)


def plain_belief(values, fields, stiffness, masses, prior=1.0):
    """H, q, V and E v² on an even grid."""
    w = np.array(values, float)
    p = softmax(np.log(prior) + np.outer(fields, w) - stiffness * w**2 / 2, axis=1)
    mean, variance = p @ w, p @ w**2 - (p @ w) ** 2
    return np.stack([entr(p).sum(axis=1), mean**2, variance, variance**2]) @ masses


def plain_storage_belief(values, norm, conjugate, count):
    z, masses = gaussian_grid(count)

    def at(stiffness):
        return plain_belief(values, math.sqrt(conjugate) * z, stiffness, masses)

    return at(brentq(lambda stiffness: at(stiffness)[1:3].sum() - norm, -300, 300, xtol=1e-14))


@pytest.mark.parametrize(
    "row", reference("thresholds-of-other-weights"), ids=lambda r: f"{r['call']}({r['activation']}, {r['options']})"
)
def test_reference(row):
    found = getattr(bp, row["call"])(row["activation"], **row["options"])
    assert abs(found.value - row["value"]) <= row["tolerance"] / 100  # the rows have eleven digits
    assert 0 < found.error < 1e-9 * found.value
    is_of_signs = row["options"].get("alphabet") == [-1, 1]
    if row["options"].get("method") == "annealed":
        assert found.standing == "proved bound"
    elif not is_of_signs:
        assert found.standing == "replica prediction"


@pytest.mark.parametrize("call", [bp.capacity, bp.teacher_threshold, bp.recovery_threshold, bp.lifted_capacity])
def test_naming_the_usual_alphabet_changes_nothing(call):
    assert call("symmetric:1", alphabet=np.array([1, -1])) == call("symmetric:1")


@pytest.mark.parametrize(
    ("values", "norm", "conjugate"),
    [(SIXTEEN, 20, 30), (SIXTEEN, 80, 0.02), ([0, 1], 1e-4, 9), ([-2, 0.5, 0.6], 3.5, 40), ([1, 2, 5], 1.5, 3)],
)
def test_beliefs_agree_with_an_even_grid(values, norm, conjugate):
    found = storage_belief(Alphabet(tuple(map(float, values)), norm), conjugate, FINE)
    assert found == pytest.approx(plain_storage_belief(values, norm, conjugate, 4001), rel=1e-9)
    prior, (z, masses) = softmax(np.sin(values)), gaussian_grid(4001)
    each = [plain_belief(values, conjugate * w + math.sqrt(conjugate) * z, conjugate, masses, prior) for w in values]
    found = planted_belief(Alphabet(tuple(map(float, values)), prior=tuple(prior)), conjugate, FINE)
    assert found == pytest.approx(prior @ each, rel=1e-9)


@pytest.mark.parametrize(("values", "kappa", "norm"), [([-1, 0.5, 2], 0.3, None), ([1, 2], -0.5, 2), (SIXTEEN, 0, 9)])
def test_the_capacity_of_sign_from_its_plain_formula(values, kappa, norm):
    def least_over_q(at_norm):
        def ratio(log_conjugate):
            entropy, q, variance, _ = plain_storage_belief(values, at_norm, math.exp(log_conjugate), 1501)
            z, masses = gaussian_grid(1501)
            energy = masses @ log_ndtr((math.sqrt(q) * z - kappa) / math.sqrt(variance))
            return -(entropy + math.exp(log_conjugate) * variance / 2) / energy

        near = math.log(found.conjugates[0])
        return minimize_scalar(ratio, bounds=(near - 0.7, near + 0.5), options={"xatol": 1e-5}).fun

    found = bp.capacity(bp.Sign(kappa), alphabet=values, norm=norm)
    assert found.value == pytest.approx(least_over_q(found.norm), rel=1e-8)
    if norm is None:
        assert max(least_over_q(share * found.norm) for share in (0.98, 1.02)) < found.value


def test_the_annealed_entropy_is_the_first_moment():
    """Weights ±1 or ±3, of which k are large."""
    n, activation = 400_000, bp.Steps([-2.2, -0.45, 0.45, 2.2], last=1)
    k = np.arange(n + 1)
    inner, outer = (erf(edge / np.sqrt(2 + 16 * k / n)) for edge in (0.45, 2.2))
    log_counts = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1) + n * math.log(2)
    alphas = [0.3, 2, 30]
    expected = [logsumexp(log_counts + alpha * n * np.log(inner + 1 - outer)) / n for alpha in alphas]
    found = bp.entropy(activation, alpha=alphas, labels="positive", method="annealed", alphabet=[-3, -1, 1, 3])
    assert found.values == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("scale", [1e-4, 2, 1e5])
def test_scaled_signs_take_the_general_route_to_the_numbers_of_signs(scale):
    def both(call, spec, **options):
        kind, parameter = spec.split(":")
        scaled = {name: value * scale**power for name, value in options.items() if (power := POWERS.get(name))}
        found = call(f"{kind}:{float(parameter) * scale}", alphabet=[-scale, scale], **options | scaled)
        return np.array(found), np.array(call(spec, **options))

    for call, spec, options, unit in [
        (bp.capacity, "u-function:1.2", {}, 1),
        (bp.teacher_threshold, "square-wave:1.5", {"noise": 0.02}, 1),
        (bp.recovery_threshold, "symmetric:1", {}, 1),
        (bp.recovery_threshold, "symmetric:1", {"weak": True}, 1),
        (bp.recovery_threshold, "reversed-wedge:1.1774100225154747", {}, 1),
        (bp.generalization_error, "symmetric:1", {"alpha": 2, "field_noise": 0.2}, 1),
        (bp.state_evolution, "symmetric:1", {"alpha": 1.4, "start": 1e-10, "iterations": 80}, scale**2),
    ]:
        found, expected = both(call, spec, **options)
        assert found / unit == pytest.approx(expected, rel=1e-4 if call is bp.state_evolution else 1e-9)


def test_mirrored_weights_suit_the_mirrored_activation():
    one = bp.capacity("steps:-0.3,0.9,1.1", alphabet=[-1, 0.5, 2], norm=1, labels="positive")
    other = bp.capacity("steps:-1.1,-0.9,0.3,last=-1", alphabet=[-2, -0.5, 1], norm=1, labels="positive")
    assert one.value == pytest.approx(other.value, rel=1e-11)


def test_the_norm_and_the_stability_are_reported():
    free, fixed = bp.capacity("sign", alphabet=[0, 1]), bp.capacity("symmetric:1", alphabet=TERNARY, norm=2 / 3)
    assert (round(free.norm, 3), free.stable, free.notes) == (0.322, True, ())
    assert "Q = 0.32" in str(free)
    assert (fixed.norm, round(fixed.stability, 2), fixed.stable) == (2 / 3, 1.13, False)
    assert "upper bound" in str(fixed)
    assert "upper bound" in fixed.reason


def test_large_values_that_no_solution_uses_leave_the_capacity_of_the_rest():
    found = bp.capacity("symmetric:0.1", alphabet=[-100, -1, 1, 100])
    assert (found.value, found.norm) == pytest.approx((bp.capacity("symmetric:0.1"), 1), rel=1e-9)
    assert bp.capacity("sign", alphabet=np.linspace(-1, 1, 4), norm=1 / 9).value == pytest.approx(0.8330785997)
    teacher = bp.teacher_threshold("sign", alphabet=[0, 1, 1e5], norm=0.1)
    assert teacher.value == pytest.approx(bp.teacher_threshold("sign", alphabet=[0, 1], prior=[0.9, 0.1]))


def test_values_far_from_zero_tend_to_the_first_lifting_level():
    """Weights c ± ½: the signs must undo an offset cZ. Level 1 gives α = 2/(πM), with M = (2c)²/2."""
    found = bp.capacity("sign", alphabet=[100, 101], norm=(100**2 + 101**2) / 2)
    assert found.value == pytest.approx(1 / (math.pi * 100.5**2), rel=1e-3)


@pytest.mark.parametrize("problem", [{"alphabet": [0, 1], "norm": 0.4}, {"alphabet": TERNARY, "norm": 0.5}])
def test_the_entropy_falls_from_that_of_free_weights_to_zero_at_the_threshold(problem):
    norm = problem["norm"]
    free = entr(norm) + entr(1 - norm) + norm * math.log(len(problem["alphabet"]) - 1)
    alphas = [0, bp.capacity("sign", **problem), 5]
    assert bp.entropy("sign", alpha=alphas, **problem).values == pytest.approx([free, 0, -math.inf], abs=1e-10)
    teacher = bp.teacher_threshold("sign", **problem)
    planted = bp.entropy("sign", alpha=[0, 0.9999 * teacher, 1.0001 * teacher], planted=True, **problem)
    assert planted[0] == pytest.approx(free)
    assert planted[2] == 0 < planted[1] < 1e-4


@pytest.mark.parametrize(
    ("activation", "problem"),
    [
        ("sign", {"alphabet": [0, 1, 3], "prior": [0.7, 0.2, 0.1]}),
        ("symmetric:1", {"alphabet": TERNARY}),
        ("symmetric:1", CONDITIONED),
    ],
)
def test_state_evolution_passes_the_recovery_threshold_and_else_rests_on_a_peak(activation, problem):
    recovery = bp.recovery_threshold(activation, **problem)
    below, above = (
        bp.state_evolution(activation, alpha=share * recovery, start=0.28, iterations=150, **problem)[-1]
        for share in (0.95, 1.05)
    )
    assert above == recovery.norm
    rest = next(point for point in bp.fixed_points(activation, alpha=0.95 * recovery, **problem) if point.stable)
    assert below == pytest.approx(rest.teacher_overlap, rel=1e-2)
    near = rest.teacher_overlap * np.array([0.999, 1, 1.001])
    potential = bp.potential(activation, alpha=0.95 * recovery, overlap=near, **problem)
    assert (potential.values.argmax(), potential[1]) == (1, pytest.approx(rest.potential, abs=1e-10))


@pytest.mark.parametrize(
    ("activation", "alpha", "problem"),
    [("sign", 1.2, {"alphabet": [-1, 0, 2], "prior": [0.3, 0.5, 0.2]}), ("sign:0.5", 0.6, CONDITIONED)],
)
def test_amp_rests_where_state_evolution_does(activation, alpha, problem):
    shares = []
    for seed in range(3):
        instance = bp.random_instance(activation, n=1500, alpha=alpha, planted=True, seed=seed, **problem)
        means = bp.solve(instance, solver=bp.AMP(), max_iterations=30, threads=1).magnetizations
        shares.append(means @ instance.teacher / np.square(instance.teacher).sum())
    norm = bp.teacher_threshold(activation, **problem).norm
    assert np.mean(shares) == pytest.approx(bp.state_evolution(activation, alpha=alpha, **problem)[-1] / norm, abs=0.04)


def test_the_generalization_error_of_sign_is_an_angle():
    for alpha in 0, 1.2:
        found = bp.generalization_error("sign", alpha=alpha, alphabet=[0, 1, 3], student="gibbs")
        assert found.value == pytest.approx(math.acos(found.teacher_overlap / found.norm) / math.pi)
        assert found.teacher_overlap >= (4 / 3) ** 2 * (1 - 1e-15)


@pytest.mark.parametrize(
    "problem",
    [{"alphabet": [-1, 1], "prior": [0.5, 0.5]}, {"alphabet": [-1, 0, 0.2, 2], "prior": [0.3, 0.4, 0.1, 0.2]}],
)
def test_the_overlap_of_the_rounded_means_by_monte_carlo(problem):
    random, values, conjugate = np.random.default_rng(0), np.array(problem["alphabet"]), 0.8
    teacher = random.choice(values, 200_000, p=problem["prior"])
    fields = conjugate * teacher + math.sqrt(conjugate) * random.normal(size=len(teacher))
    odds = np.log(problem["prior"]) + np.outer(fields, values) - conjugate * values**2 / 2
    means = softmax(odds, axis=1) @ values
    rounded, overlap = values[np.abs(means[:, None] - values).argmin(axis=1)], np.mean(teacher * means)
    cosine = rounded @ teacher / np.linalg.norm(rounded) / np.linalg.norm(teacher)
    assert decided_overlap(Ensemble.checked("sign", planted=True, **problem), overlap) == pytest.approx(
        cosine, abs=0.01
    )


@pytest.mark.parametrize("kappa", [0.2, 1, 2])
def test_a_conditioned_window_leaks_through_its_second_moment(kappa):
    weak = bp.recovery_threshold(bp.Symmetric(kappa), weak=True, **CONDITIONED)
    assert weak.value == pytest.approx((1 - truncnorm.var(-kappa, kappa)) ** -2)
    for method in "rs", "annealed":
        teacher = bp.teacher_threshold(bp.Symmetric(kappa), method=method, **CONDITIONED)
        assert teacher.value == pytest.approx(-math.log(2) / math.log(erf(kappa / math.sqrt(2))))


def test_conditioning_changes_nothing_where_the_labels_are_a_teachers_anyway():
    for method in "rs", "annealed":
        usual = bp.teacher_threshold("square-wave:1.5", method=method)
        assert bp.teacher_threshold("square-wave:1.5", method=method, **CONDITIONED).value == pytest.approx(usual.value)


def test_minus_the_teacher_is_mentioned_only_if_the_alphabet_has_it():
    assert "minus the teacher" in str(bp.teacher_threshold("symmetric:1", alphabet=TERNARY))
    assert bp.teacher_threshold("symmetric:1", alphabet=[0, 1]).notes == ()
    assert "outweighs" in str(bp.teacher_threshold("sign", prior=[0.3, 0.7]))


CLONES = {"alpha": 1, "clones": 2}


@pytest.mark.parametrize(
    ("call", "options"),
    [
        *((call, {}) for call in (bp.algorithmic_limit, bp.lifted_capacity, bp.lifted_gap, bp.lifting_ladder)),
        *((call, {}) for call in (bp.overlap_gap, bp.small_delta_gap)),
        *((call, {"alpha": 1}) for call in (bp.ground_state, bp.minimum_errors, bp.second_moment)),
        *((call, {"overlap": 0.5}) for call in (bp.collision_gap, bp.collision_threshold)),
        (bp.clone_entropy, CLONES | {"overlap": 0.5}),
        (bp.forbidden_overlaps, CLONES),
        (bp.franz_parisi, {"alpha": 1, "distance": 0.1}),
        (bp.teacher_threshold, {"method": "annealed"}),
        (bp.recovery_threshold, CONDITIONED),
        (lambda _, alphabet: bp.clique_entropy(overlap=0.5, alphabet=alphabet), {}),
        (lambda spec, **more: bp.teacher_bias(bp.random_instance(spec, n=9, alpha=1, planted=True, **more)), {}),
    ],
)
def test_what_stays_at_signs_says_so(call, options):
    with pytest.raises(bp.UnsupportedError, match=r"only for weights ±1 .* not for the alphabet \{-1, 0, 1\}"):
        call("symmetric:1", alphabet=TERNARY, **options)


@pytest.mark.parametrize(
    ("call", "activation", "options", "words"),
    [
        (bp.capacity, "symmetric:1", {"alphabet": TERNARY}, "fix the norm"),
        (bp.capacity, "sign:-0.5", {"alphabet": [0, 1], "method": "annealed"}, "fix the norm"),
        (bp.capacity, "symmetric:1", {"alphabet": [1e-3, 1]}, "violated with probability below .* fix the norm"),
        (bp.capacity, "sign:0.5", {"alphabet": [-0.01, 0, 0.01]}, "satisfied with probability below"),
        (bp.capacity, "sign", {"alphabet": TERNARY, "norm": 2}, "between 0 and 1"),
        (bp.capacity, "sign", {"alphabet": [0, 1], "norm": 1}, "only one vector"),
        (bp.teacher_threshold, "sign", {"alphabet": TERNARY, "prior": [0.5, 0.5]}, "a share for each"),
        (bp.recovery_threshold, "square-wave:1.5", {"alphabet": [-90, 0, 90]}, "delta must be at least 8.82"),
        (bp.potential, "sign", {"alphabet": [0, 1], "alpha": 1, "overlap": 0.1}, "from 0.25 to 0.5"),
        (bp.entropy, "sign", {"alpha": 1, "prior": [0.3, 0.7]}, "needs a teacher"),
    ],
)
def test_bad_input(call, activation, options, words):
    with pytest.raises(bp.InputError, match=words):
        call(activation, **options)
