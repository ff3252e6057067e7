"""estimate.json holds the declared regression, from which every size is computed."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pydantic import computed_field

from heatwave_econ.core.basis import basis_of
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.features import Feature, Group
from heatwave_econ.core.model import Model
from heatwave_econ.core.panel import Loss
from heatwave_econ.core.records import Number, Record
from heatwave_econ.core.scope import loosely
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.study.results.curve import Curve
from heatwave_econ.study.results.dynamics import Dynamics
from heatwave_econ.study.results.forms import Forms
from heatwave_econ.study.results.sizes import (
    Critical,
    Exposure,
    Headline,
    Size,
    Term,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_SYNTHETIC = "Synthetic data"
type Values = Mapping[str, float] | pd.DataFrame
"""These are values by name: one of each, or a table with a row for each region or case."""


class Coefficients(Record):
    """These are the coefficients of this period's weather, which give any size by `size`."""

    features: list[Feature]
    exposures: dict[str, Exposure] = {}
    """These go by their names in words."""
    terms: dict[str, Term]
    """The features come first. Then come their interactions with each exposure, named
    `feature:column`, so that a feature's own term is its effect at the mean exposure. Under
    `model.by` that is the mean slope, and each value's slopes follow as `feature:by=value`."""
    covariance: list[list[Number]]
    """Its rows and columns are in the order of `terms`."""
    critical: Critical
    clustered_covariance: list[list[Number]] | None = None
    """This is by the clusters of `model.cluster`. No interval uses it."""
    by_values: list[str] = []

    @property
    def group(self) -> Group:
        return self.features[0].group

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def coefficients(self) -> np.ndarray:
        return np.array([term.estimate for term in self.terms.values()])

    def loadings(
        self, change: Values, exposures: Values | None = None, shares: Values | None = None
    ) -> np.ndarray:
        """Return the `[row, term]` multipliers of the terms for these changes in the features.

        A feature that is left out does not change, and an exposure that is left out is at its
        mean. `shares` weights the slopes of the `by_values`, in place of the mean slope. Tables
        must have the same rows. Loadings may be added, scaled and averaged.
        """
        exposures = {} if exposures is None else exposures
        for given, known in ((change, self.names), (exposures, [*self.exposures])):
            if unknown := [str(name) for name in given if name not in known]:
                raise InputError(
                    f"The estimate has no {some(unknown)}. It has {some(known) or 'no exposures'}."
                )
        amounts = [np.asarray(change.get(name, 0), np.float64) for name in self.names]
        scales = [np.asarray(exposures.get(n, e.mean)) - e.mean for n, e in self.exposures.items()]
        parts = [np.asarray(0 if shares is None else shares.get(v, 0)) for v in self.by_values]
        own = np.ones(1) if shares is None else np.zeros(1)
        products = [amount * scale for scale in [own, *scales, *parts] for amount in amounts]
        return np.column_stack(np.broadcast_arrays(*products))

    def moments(self, loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's value and standard error, or NaN if it needs an unidentified term."""
        loadings, known = np.atleast_2d(loadings), np.isfinite(self.coefficients)
        covariance = np.array(self.covariance)[np.ix_(known, known)]
        used = np.where(loadings[:, ~known].any(axis=1, keepdims=True), np.nan, loadings[:, known])
        if not known.any():
            nothing = np.where(loadings.any(axis=1), np.nan, 0)
            return nothing, nothing
        variances = ((used @ covariance) * used).sum(axis=1)
        return used @ self.coefficients[known], np.sqrt(variances.clip(0))

    def sizes(self, loadings: np.ndarray) -> list[Size]:
        """Return the size of each row of `loadings`. Every size that is stated comes from here."""
        return list(map(self.critical.size, *self.moments(loadings), strict=True))

    def size(
        self, change: Mapping[str, float], exposures: Mapping[str, float] | None = None
    ) -> Size:
        """Return the effect of one change in the features, at the mean or at these exposures."""
        return self.sizes(self.loadings(change, exposures))[0]

    def clustered_error(self, loadings: np.ndarray) -> float:
        """Return the error of one row of loadings by the clusters of `model.cluster`, or NaN."""
        if self.clustered_covariance is None:
            return math.nan
        error = self.changed(covariance=self.clustered_covariance).moments(loadings)[1].item()
        return error or math.nan  # Several ways of clustering can give a negative variance.


class Lagged(Record):
    """This is the effect of the weather some periods earlier, or the sum over all of the lags."""

    headline: Headline
    terms: dict[str, Term]
    """These go by the features' names."""


class AtValue(Coefficients):
    """This is the estimate for the rows with one value of `model.by`."""

    headline: Headline
    """It values the same change in the weather as the main headline does."""
    curve: Curve | None
    cumulative: Lagged | None
    share: float
    """It has this share of the rows, which is its weight in the mean slopes."""
    n_obs: int
    n_regions: int


class Equality(Record):
    """This tests that several parts of a panel have the same effect."""

    difference: Term
    """This is the last part's headline less the first's."""
    p_equal: Number
    """This is the p-value of a test that the headline is the same in all parts."""
    p_equal_terms: Number
    """This is the same for every term that all of the parts identify."""


class ByValue(Equality):
    name: str
    parts: dict[str, AtValue]
    """These go by the values, as text."""


class LeadPlacebo(Size):
    """This is the effect of the headline's change in the next period's weather, which has none."""

    joint_p: Number | None
    """This tests the leads of all the features together. It is None if there is only one."""
    fails: bool
    """It is true if the interval excludes zero, or the joint test rejects."""
    n_obs: int


class MainEstimate(Coefficients):
    """The declared regression says how much. The verdict says whether, and which."""

    headline: Headline
    joint_p: Number
    """This is from a sign-flip test that all `terms` are zero. It allows for the search."""
    curve: Curve | None = None
    by: ByValue | None = None
    by_lag: list[Lagged] = []
    """If `model.weather_lags` is 1 or more, this has each lag's effect, from lag zero."""
    cumulative: Lagged | None = None
    """This is the sum of `by_lag`."""
    not_identified: dict[str, str] = {}
    """Each term or covariate that has no coefficient has its reason here, as a sentence."""
    clusters: dict[str, int] = {}
    """This counts the clusters of each way in `model.cluster`."""
    dynamics: Dynamics | None = None
    """This is the verdict's, which follows the headline through the later years."""
    forms: Forms | None = None
    other_errors: dict[str, Size] = {}
    """This is the headline under the usual clusterings, by the keys of inference.json's `tests`."""
    placebo: LeadPlacebo | None = None
    with_forced: Coefficients | None = None
    """This adds the forced features that warming would move, if any, with the joint covariance."""
    formula: str
    """R's fixest takes this."""
    model: Model
    time: Time = Time.YEAR
    effects: list[str] = []
    """This lists the fixed effects and trends, spelt as in `model.effects`."""
    weights: str | None
    """This names the column of weights, if the regions do not count equally."""
    population: str | None = None
    """This names the column whose logarithm is the offset of a Poisson regression, if any."""
    lags: int
    """The outcome has so many lags."""
    weather_lags: int
    controls: dict[str, Number]
    """These are the coefficients of the other regressors."""
    n_obs: int
    n_regions: int
    years: list[int]
    attrition: list[Loss]
    """This leads from the untrimmed panel's rows to the regression's."""
    within_r_squared: Number
    searched: bool
    """It is true if the data chose the feature. Every interval then allows for that."""
    test_rejects: bool | None = None
    """This is the verdict's `significant`, or None if no test was run."""
    outcome: str
    unit: str
    """Effects are in this unit, such as “percent”."""
    synthetic: bool

    @property
    def level(self) -> float:
        return self.critical.level

    @computed_field  # type: ignore[prop-decorator]
    @property
    def is_size_unclear(self) -> bool:
        """Tell whether the test finds an effect although the headline's interval holds zero."""
        return bool(self.test_rejects) and not self.headline.excludes_zero

    @property
    def terms_with_lags(self) -> dict[str, Term]:
        terms = dict(self.terms)
        for back, lagged in enumerate(self.by_lag[1:], 1):
            terms |= {f"{name}, lag {back}": term for name, term in lagged.terms.items()}
        if self.cumulative:
            terms |= {f"{name}, all lags": term for name, term in self.cumulative.terms.items()}
        return terms

    def tidy(self) -> pd.DataFrame:
        """Return one row for each term, declared lag and sum. `curve.tidy()` has the curve."""
        terms = self.terms_with_lags
        table = _table([*terms.values()])
        table.insert(0, "term", [*terms])
        errors = ["std_error_by_year", *(["std_error_clustered"] if self.clusters else [])]
        return table.assign(**{key: [term[key] for term in terms.values()] for key in errors})

    def predict(
        self,
        weather: Values | Sequence[float] | float,
        exposures: Values | None = None,
        by: object = None,
    ) -> pd.DataFrame:
        """Tabulate the effects of some weather, with their errors and pointwise intervals.

        `weather` is values on the curve's axis, which are set against its reference; or changes in
        the features, by name; or a table with a column for every feature. `exposures` gives their
        values by name, if they are not at their means; two tables are matched by their index. `by`
        takes one value's slopes in place of the mean ones.
        """
        change, found = self._changes(weather), self._at(by)
        index = change.index if isinstance(change, pd.DataFrame) else None
        if isinstance(weather, pd.DataFrame) and isinstance(exposures, pd.DataFrame):
            exposures = _on_rows(exposures, weather.index)
        try:
            loadings = found.loadings(change, exposures)
        except InputError:
            raise
        except TypeError, ValueError:
            raise InputError(
                "predict: give numbers, and for each name either one or the same number of them."
            ) from None
        table = _table(found.sizes(loadings))
        return table.set_axis(index) if index is not None and len(index) == len(table) else table

    def plot(self, unit: str | None = None, by: object = None) -> Figure:
        """Draw the curve or, without one, the terms.

        `unit` labels the effect's axis, and `by` chooses one value of `model.by`.
        """
        from heatwave_econ.plots.intervals import Row, Rows, interval_plot
        from heatwave_econ.plots.style import stamp

        unit = unit or f"Effect on {self.outcome}, {self.unit}"
        found = self._at(by)
        if found.curve:
            figure = found.curve.plot(unit, self.level, self.headline.at)
        else:
            sizes: dict[str, Size] = {name: found.terms[name] for name in self.names}
            sizes |= self._other_headlines() if found is self else {}
            rows = [Row(label, size.estimate, size.interval) for label, size in sizes.items()]
            figure = interval_plot([Rows(rows, unit)])
        if self.synthetic:
            stamp(figure, _SYNTHETIC, is_warning=True)
        return figure

    def to_latex(self) -> str:
        """Write the terms as a `tabular`, which needs the package booktabs."""

        def number(value: float) -> str:
            digits = np.format_float_positional(value, 3, fractional=False, trim="-")
            return f"${digits}$" if math.isfinite(value) else "--"

        def cells(size: Size) -> list[str]:
            low, high = map(number, size.interval)
            return [number(size.estimate), f"({number(size.std_error)})", f"[{low}, {high}]"]

        rows = {name: cells(term) for name, term in self.terms_with_lags.items()}
        counts = {"Observations": self.n_obs, "Regions": self.n_regions, "Years": len(self.years)}
        rows |= {name: [f"{count:,}", "", ""] for name, count in counts.items()}
        rows["Joint p-value"] = [number(self.joint_p), "", ""]
        if self.by:
            rows["p-value of equal slopes"] = [number(self.by.p_equal_terms), "", ""]
        if self.synthetic:
            rows[_SYNTHETIC] = ["", "", ""]
        header = ["Estimate", "Standard error", f"{100 * (1 - self.level):g}% interval"]
        table = pd.DataFrame.from_dict(rows, "index", columns=header)
        if self.clusters:
            errors = {
                n: f"({number(t.std_error_clustered)})" for n, t in self.terms_with_lags.items()
            }
            table[f"Clustered by {' and '.join(self.clusters)}"] = [errors.get(n, "") for n in rows]
        style = table.style.format_index(_latex_text, escape="latex")
        style = style.format_index(_latex_text, escape="latex", axis=1)
        return style.to_latex(column_format="l" + "r" * table.shape[1], hrules=True)

    def __repr__(self) -> str:
        mark = " (synthetic)" if self.synthetic else ""
        search = ", allowing for the search" if self.searched else ""
        lines = [
            f"{capital(self.headline.words)} changes {self.outcome}{mark} by {self.headline} "
            f"{self.unit}, with a {1 - self.level:.0%} interval{search}.",
            *(f"  {label}: {size}" for label, size in self._other_headlines().items()),
        ]
        if self.by:
            lines.append(f"  Test of equality across {self.by.name}: p = {self.by.p_equal:.3g}")
        if self.is_size_unclear:
            lines.append("The test finds an effect, but this interval holds zero.")
        lines += [
            self.tidy().to_string(index=False, float_format="{:.4g}".format),
            f"{self.n_obs:,} rows, {self.n_regions:,} regions, {len(self.years)} years; joint "
            f"p = {self.joint_p:.3g}",
            *self.not_identified.values(),
            self.formula,
        ]
        return "\n".join(lines)

    __str__ = __repr__

    def _changes(self, weather: Values | Sequence[float] | float) -> Values:
        """Read the `weather` of `predict` as changes in the features."""
        if isinstance(weather, pd.Series) and weather.index.isin(self.names).any():
            weather = weather.to_frame().T
        if isinstance(weather, pd.DataFrame):
            if absent := [name for name in self.names if name not in weather]:
                raise InputError(f"predict: the table has no column {some(absent)}.")
            return weather[self.names]
        if isinstance(weather, Mapping):
            return weather
        if self.curve is None or (basis := basis_of(self.features)) is None:
            raise InputError(
                f"predict: {self.group.name} has no curve. Give changes by name, such as "
                f"{{{self.names[0]!r}: 1}}."
            )
        x, reference = np.atleast_1d(np.asarray(weather, float)), self.curve.reference
        added = basis.at(x) - basis.at(reference)
        if self.group.kind == "bins":  # An omitted bin that had no days is not the reference.
            steps = np.digitize([reference, *x], self.curve.breaks)
            added[~added.any(axis=1) & (steps[1:] != steps[0])] = np.nan
        return pd.DataFrame(added, pd.Index(x, name="x"), self.names)

    def _at(self, value: object) -> MainEstimate | AtValue:
        if value is None:
            return self
        parts = self.by.parts if self.by else {}
        parts = {loosely(label): part for label, part in parts.items()} | parts
        # A covariate of True and False is held as 1 and 0.
        spellings = [value, int(value)] if isinstance(value, bool | np.bool_) else [value]
        for label in [str(value), *(loosely(str(spelling)) for spelling in spellings)]:
            if label in parts:
                return parts[label]
        known = f"It has {some(self.by.parts)}" if self.by else "It was fitted without `by`"
        raise InputError(f"by: the estimate has no slopes for {value}. {known}.")

    def _other_headlines(self) -> dict[str, Size]:
        sizes = {
            f"At {name} of {self.exposures[name][end]:.3g}": found[end]
            for name, found in self.headline.by_exposure.items()
            for end in ("low", "high")
        }
        if by := self.by:
            sizes |= {f"Where {by.name} is {value}": at.headline for value, at in by.parts.items()}
        if self.cumulative:
            sizes[f"Summed over lags 0 to {self.weather_lags}"] = self.cumulative.headline
        return sizes


def _table(sizes: Sequence[Size]) -> pd.DataFrame:
    rows = [(size.estimate, size.std_error, size.p, *size.interval) for size in sizes]
    return pd.DataFrame(rows, columns=["estimate", "std_error", "p", "low", "high"])


def _on_rows(exposures: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """Put a table of exposures in the order of the weather's rows, unless one has a single row."""
    if exposures.index.equals(index) or 1 in (len(exposures), len(index)):
        return exposures
    if not (exposures.index.is_unique and index.isin(exposures.index).all()):
        raise InputError(
            "predict: the exposures need one row for each of the weather's, under the same index."
        )
    return exposures.loc[index]


def _latex_text(escaped: str) -> str:
    """Finish pandas' escaping. A row's leading `[` or `*` would belong to the break before it."""
    for sign, command in {"<": "textless", ">": "textgreater", "|": "textbar"}.items():
        escaped = escaped.replace(sign, f"\\{command}{{}}")
    return f"{{}}{escaped}" if escaped.startswith(("[", "*")) else escaped
