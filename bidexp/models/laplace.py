"""Bayesian logistic regression for one repeat, in time linear in its data.

The posterior is Gaussian (Laplace's approximation). Small batches update it in place. Whenever
the data has grown by a fixed factor it is refitted to all of it, and the prior's scales are
set by the evidence (MacKay, 1992).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from bidexp.interfaces import Array
from bidexp.models.history import Labelled
from bidexp.models.level_effects import LevelEffects
from bidexp.models.likelihood import Rows, likelihood
from bidexp.models.memory import Memory

#: Growth of the data between refits, and between the updates in place.
_REFIT, _UPDATE = 1.35, 1.02
#: Past this many features, updates grow rarer in proportion, since each costs their cube.
_MANY = 256
#: Growth of the exposure between refits, where labels arrive late.
_LATE_REFIT = 1.08
#: After this many times the memory, a row is dropped.
_FORGOTTEN = 4
#: The most growth between refits.
_LEAP = 8
#: The root mean square change of logits that one step may make.
_TRUST = 1.5
#: A variance stays below this multiple of its guess, lest separable data send it to infinity.
_WIDEST = 1000.0
#: Rows whose features are in memory at once.
_CHUNK = 2048


@dataclass(frozen=True)
class Prior:
    """A Gaussian prior on the weights of a group of features."""

    size: int
    std: float  # of the group's joint effect on the logit, for features of unit variance
    mean: float = 0.0  # of each weight
    adapts: bool = True  # whether the evidence moves `std`


class Laplace:
    def __init__(
        self,
        priors: Sequence[Prior],
        features: Callable[[Array], Array],
        effects: LevelEffects | None = None,
        intercept: int = -1,
        guess_weight: float = 1.0,
        forgets: bool = False,
    ) -> None:
        """Inputs are [row, input], and begin with the levels of any `effects`.

        `features` maps the rest to float32 [row, feature], of which number `intercept` is 1.
        The priors' scales count as `guess_weight` well-determined weights.
        """
        self.effects = effects or LevelEffects((), 1.0)
        self._intercept = intercept
        self._guess_weight = guess_weight
        priors = [prior for prior in priors if prior.size]
        sizes = [prior.size for prior in priors]
        self._features = features
        self._group = np.repeat(range(len(priors)), sizes)
        self._guess = np.array([prior.std**2 / prior.size for prior in priors])
        self._adapts = np.array([prior.adapts for prior in priors])
        self._centre = np.repeat([prior.mean for prior in priors], sizes)
        self.variances = self._guess.copy()  # [group]
        self.weights = self._centre.copy()
        self._curvature = np.zeros((len(self.weights),) * 2)  # of the data's log-likelihood
        self._seen = self._refitted = 0
        self._exposed = 0.0
        self._forgets = forgets
        self.memory = Memory(self.weights)
        self._factorise()

    @property
    def evidence(self) -> Array:
        """[group] the variance that the data call for, as a multiple of the first guess."""
        return np.asarray(self.variances / self._guess)

    def features(self, inputs: Array) -> Array:
        """[row, feature]"""
        return self._features(inputs[:, self.effects.columns :])

    def shift_intercept(self, shift: float) -> None:
        """Moves it together with its prior."""
        self.weights[self._intercept] += shift
        self._centre[self._intercept] += shift

    def logits(self, inputs: Array, weights: Array | None = None) -> Array:
        """[row] by default the posterior mean."""
        weights = self.weights if weights is None else weights
        chunks = [inputs[start : start + _CHUNK] for start in range(0, len(inputs) or 1, _CHUNK)]
        parts = [self.logits_of(self.features(one), one, weights) for one in chunks]
        return np.concatenate(parts)

    def logits_of(self, features: Array, inputs: Array, weights: Array) -> Array:
        """[row] under these weights, for a caller that has the features already."""
        logits: Array = features @ weights.astype(np.float32)
        if self.effects.columns:
            logits += self.effects.mean(self.codes(inputs))
        return logits

    def codes(self, inputs: Array) -> Array:
        """[row, column] the levels."""
        return inputs[:, : self.effects.columns].astype(np.int64)

    def predict(self, inputs: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of each row's logit."""
        features = self.features(inputs)
        mean = self.logits_of(features, inputs, self.weights)
        whitened = blas.strmm(1.0, self.root, features, side=1, overwrite_b=True)
        variance = np.einsum("ij,ij->i", whitened, whitened)
        if self.effects.columns:
            variance += self.effects.variance(self.codes(inputs))
        return mean, np.sqrt(variance)

    def refits_at(self, rows: int) -> bool:
        """Whether `learn` would start afresh, so that the features may change before it."""
        return self._grown(rows, self._refitted, _REFIT)

    def learn(self, rows: Labelled, exposure: Array | None = None) -> bool:
        """Catch up with all rows so far: inputs [row, input] and a label [row, 1].

        If labels arrive late, `exposure` [row] is the chance that a 1 would have arrived by now.
        Returns whether it refitted.
        """
        data = Rows(rows.inputs, rows.label[:, 0], exposure)
        size = len(data.labels)
        if exposure is None:
            refits = self.refits_at(size)
            updates = self._grown(size, self._seen, _UPDATE ** max(len(self.weights) / _MANY, 1))
        else:
            # Old rows keep changing, so only a refit will do.
            refits = self._grown(exposure.sum(), self._exposed, _LATE_REFIT)
            updates = False
        if not (refits or updates):
            return False
        new = data.part(slice(self._seen, None))
        if self._seen and len(new.labels) and (self._forgets or not refits):
            _, gradient, curvature = self._scan(new, self.weights)
            if self._forgets:
                refits |= self.memory.observe(
                    self.weights, gradient, curvature, len(new.labels), self._seen
                )
        if refits:
            self._start_afresh(data)
        else:
            self._update(new, gradient, curvature)
        self._seen = size
        return refits

    def _grown(self, now: float, before: float, growth: float) -> bool:
        """Under a short memory, growth is counted against the rows that are remembered."""
        return bool(now - before > (growth - 1) * min(before, self.memory.rows))

    def _update(self, new: Rows, gradient: Array, curvature: Array) -> None:
        self._curvature *= np.exp(-len(new.labels) / self.memory.rows)
        self._curvature += curvature
        self._factorise()
        self.weights += self._trusted(self._solve(gradient), new.inputs)
        if self.effects.columns:
            self.effects.update(self.codes(new.inputs), new.labels, self.logits(new.inputs))

    def _start_afresh(self, data: Rows) -> None:
        size = len(data.labels)
        self._exposed = size if data.exposure is None else data.exposure.sum()
        if np.isfinite(self.memory.rows):
            data = data.part(slice(-int(_FORGOTTEN * self.memory.rows), None))
            age = np.arange(len(data.labels), 0, -1, dtype=np.float32)
            data = data._replace(weight=np.exp(-age / np.float32(self.memory.rows)))
        # A large first batch is reached in steps, each of which starts near its answer.
        sizes = [len(data.labels)]
        while sizes[0] > max(_LEAP * self._refitted, _CHUNK):
            sizes.insert(0, sizes[0] // _LEAP)
        for first in (data.part(slice(count)) for count in sizes):
            self._refit(first)
            self._refit_effects(first.inputs, first.labels)
        self._refitted = size

    def _refit_effects(self, inputs: Array, labels: Array) -> None:
        if self.effects.columns:
            self.effects.refit(self.codes(inputs), labels, self.logits(inputs))
            self.weights[self._intercept] += self.effects.centre()

    def _refit(self, rows: Rows) -> None:
        """Newton's method, which steps back whenever it has overshot."""
        best = np.inf
        step = np.zeros_like(self.weights)
        for _ in range(30):
            weights = self.weights + step
            loss, gradient, curvature = self._scan(rows, weights)
            if loss + self._penalty(weights) > best:
                step /= 3
                continue
            self.weights = weights
            self._curvature = curvature
            # The likelihood's quadratic model stands in for the data while the prior is tuned.
            pull = gradient + curvature @ (weights - self._centre)
            for _ in range(2):
                self._factorise()
                self._tune_prior(self._solve(pull))
            self._factorise()
            step = self._centre + self._solve(pull) - weights
            best = loss + self._penalty(weights)
            whole = step
            step = self._trusted(step, rows.inputs[-_CHUNK // 8 :])
            if step is whole and step @ curvature @ step < 0.2 * len(step):
                self.weights = weights + step
                return

    def _trusted(self, step: Array, inputs: Array) -> Array:
        """Shorten a step that moves logits further than the quadratic model holds."""
        moves = self.features(inputs) @ step.astype(np.float32)
        size = float(np.sqrt(np.square(moves).mean()))
        return step if size <= _TRUST else step * _TRUST / size

    def _scan(self, rows: Rows, weights: Array) -> tuple[float, Array, Array]:
        """The negative log-likelihood, the log-likelihood's gradient, and its curvature."""
        loss = 0.0
        gradient = np.zeros_like(weights)
        curvature = np.zeros_like(self._curvature)
        for start in range(0, len(rows.labels), _CHUNK):
            chunk = rows.part(slice(start, start + _CHUNK))
            features = self.features(chunk.inputs)
            terms = likelihood(self.logits_of(features, chunk.inputs, weights), chunk)
            losses, errors, information = terms if chunk.weight is None else terms * chunk.weight
            loss += float(losses.sum(dtype=float))
            gradient += errors @ features
            features *= np.sqrt(information)[:, None]
            curvature += features.T @ features
        return loss, gradient, curvature

    def _penalty(self, weights: Array) -> float:
        squares = np.square(weights - self._centre)
        return float((squares / self.variances[self._group]).sum() / 2)

    def _tune_prior(self, offsets: Array) -> None:
        """Each group's variance: its squared weights per well-determined weight.

        The first guess counts as a weight too, so that little data cannot shut a group off.
        """
        posterior = np.einsum("ij,ij->i", self._root, self._root)
        determined = 1 - posterior / self.variances[self._group]
        squares, count = (np.bincount(self._group, part) for part in (offsets**2, determined))
        weight = self._guess_weight
        tuned = (squares + self._guess * weight) / (np.maximum(count, 0) + weight)
        self.variances = np.where(
            self._adapts, np.minimum(tuned, _WIDEST * self._guess), self._guess
        )

    def _factorise(self) -> None:
        """Sets the upper triangular `root`, such that the covariance is root @ root.T."""
        # The curvature was summed in float32, so its diagonal is raised by more than that error.
        diagonal = 1 / self.variances[self._group] + 1e-5 * self._curvature.diagonal()
        precision = self._curvature.copy()
        precision.flat[:: len(precision) + 1] += diagonal
        # It is symmetric, and LAPACK takes the transpose without a copy.
        upper, failed = lapack.dpotrf(precision.T, overwrite_a=True)
        if failed:
            raise FloatingPointError("the posterior's precision is not positive definite")
        self._root = lapack.dtrtri(upper, overwrite_c=True)[0]
        self.root = self._root.astype(np.float32)

    def _solve(self, vector: Array) -> Array:
        return np.asarray(self._root @ (vector @ self._root))
