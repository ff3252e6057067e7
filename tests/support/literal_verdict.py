"""Compute the verdict slowly, step by step. This is the test's full specification.

It uses dummies, dense matrices and loops, and imports nothing from the package. A series is a
dict from `(region, period)` to a value, and lacks the cells that are unknown.

docs/methods.md has the outline and the citations. A *place* is a region in one month or quarter of
the year, or the region itself in a yearly study. There are T years, and B is the lag operator.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from math import ceil
from types import SimpleNamespace

import numpy as np
from scipy.linalg import orth
from scipy.optimize import nnls

WHOLE = (None, 0)


@dataclass
class Inputs:
    """Regions are numbered from zero, and periods from the start of year 0."""

    rows: list
    outcome: dict
    """It holds the outcome as transformed, in the rows and in the periods of their lags."""
    is_differenced: bool
    weather: dict
    """It holds each feature's series, in levels."""
    parents: np.ndarray
    centres: np.ndarray | None
    """It holds each region's latitude and longitude."""
    weights: np.ndarray
    covariates: list = field(default_factory=list)
    forced: list = field(default_factory=list)
    exposures: dict = field(default_factory=dict)
    per_year: int = 1
    effects: list = field(default_factory=list)
    """Each is a function of a region and a period, which gives the group. Regions' are implied."""
    has_date_effects: bool = True
    trends: str = "none"
    trend_degree: int = 1
    weather_lags: int = 0
    by: np.ndarray | None = None
    """It holds each region's value."""
    means: dict | None = None
    """It holds the fitted means of counts, whose working response is then `outcome`."""
    is_joint: bool = False


def less_means(series, group):
    groups = {}
    for cell, value in series.items():
        groups.setdefault(group(*cell), []).append(value)
    means = {key: sum(values) / len(values) for key, values in groups.items()}
    return {cell: value - means[group(*cell)] for cell, value in series.items()}


def coefficients(columns, target):
    return np.linalg.lstsq(columns, target, rcond=1e-9)[0]


def dummies(labels, slope=1.0):
    labels = np.array([str(label) for label in labels])
    return np.column_stack([(labels == label) * slope for label in np.unique(labels)])


def wald(sums, covariance):
    return np.sqrt(sums @ np.linalg.solve(covariance, sums))


class LiteralVerdict:
    """`without` names one safeguard to leave out, so that a test can show that it matters."""

    def __init__(self, inputs, flips, level=0.05, seed=0, without=None):
        self.inputs, self.level, self.without = inputs, level, without
        self.n = len(inputs.parents)
        self.lay_out_changes()
        self.features = [name for name in inputs.weather if name not in inputs.forced]
        self.contrasts = [(kind, part) for part in self.parts for kind in ("passing", "same_year")]
        self.views = self.every_view()
        self.test(flips, np.random.default_rng([seed, 0]))
        self.estimate()

    def lay_out_changes(self):
        """Lay out y, the change in the outcome, and the controls Z.

        An outcome in levels is differenced first, with its covariates, so its errors may persist.
        If it skips periods, a change spans the time since the previous date with any data, lags
        count those dates, and a place's effect is a drift, multiplied by the periods elapsed.

        Z holds lags 1-3 of y, lags 0-3 of each covariate, and lags 0-4 of each forced feature, or
        up to one more than `weather_lags`; and the `drift` of each covariate and forced feature. Z
        and the weather x are anomalies, and are zero where unknown. That keeps the first periods,
        and cannot bias this period's coefficient, since the past does not predict the weather.

        Counts n come as the outcome 100 (z'δ + n/μ - 1), where μ and δ are from the Poisson
        regression on the covariates, forced features and effects.
        """
        inputs = self.inputs
        if inputs.is_differenced:
            periods = [t for _, t in inputs.rows]
            self.dates = list(range(min(periods) - 4, max(periods) + 1))
        else:
            self.dates = sorted({t for _, t in inputs.outcome})
        self.position = {t: k for k, t in enumerate(self.dates)}
        self.y = self.change(inputs.outcome)
        covariates = [self.change(series) for series in inputs.covariates]
        self.rows = [cell for cell in inputs.rows if all(cell in s for s in [self.y, *covariates])]
        self.periods = sorted({t for _, t in self.rows})
        self.years = sorted({t // inputs.per_year for t in self.periods})
        self.seasons = [
            [t for t in self.periods if t % inputs.per_year == season]
            for season in sorted({t % inputs.per_year for t in self.periods})
        ]
        values = [] if inputs.by is None else sorted(set(inputs.by))
        self.parts = list(product([None, *values], range(inputs.weather_lags + 1)))
        self.x = {
            (name, part): self.weather(name, part, self.dates)
            for name, part in product(inputs.weather, self.parts)
        }
        self.skips_periods = any(self.elapsed(t) > 1 for t in self.dates)
        self.controls = self.lags(self.without_drift(self.y), [1, 2, 3])
        for series in covariates:
            self.controls += self.lags(self.without_drift(series), [0, 1, 2, 3])
            self.controls.append(self.drift(self.without_drift(series)))
        for name in inputs.forced:
            reach = max(5, inputs.weather_lags + 2)
            self.controls += self.lags(self.x[name, WHOLE], range(reach))
            self.controls.append(self.drift(self.x[name, WHOLE]))
            if self.skips_periods:
                self.controls += self.aggregated(name, WHOLE, np.ones(self.n), reach)

    def place(self, i, t):
        return i, t % self.inputs.per_year

    def anomalies(self, series):
        """Subtract each region's mean in each season, and then each date's."""
        series = less_means(series, self.place)
        return less_means(series, lambda _, t: t) if self.inputs.has_date_effects else series

    def weather(self, feature, part, dates):
        """Give the anomalies of one part of the weather, at these dates."""
        (value, lag), series = part, self.inputs.weather[feature]
        x = self.anomalies({(i, t + lag): v for (i, t), v in series.items() if t + lag in dates})
        return {(i, t): v for (i, t), v in x.items() if value is None or self.inputs.by[i] == value}

    def elapsed(self, period):
        return period - (self.earlier(period, 1) or period - 1)

    def drift(self, series):
        """Apply D, which fits each place a polynomial in time, of a degree for every 12 years."""
        fitted = {}
        for periods, i in product(self.seasons, range(self.n)):
            degree = max(min(ceil(len(periods) / 12), len(periods) - 3), 0)
            time = (periods - np.mean(periods)) / self.inputs.per_year / 10
            basis = np.vander(time, degree + 1) * [[self.elapsed(t)] for t in periods]
            values = basis @ coefficients(basis, [series.get((i, t), 0.0) for t in periods])
            fitted |= {(i, t): value for t, value in zip(periods, values, strict=True)}
        return fitted

    def without_drift(self, changes):
        """Give the anomalies of changes, whose usual value is one for each period elapsed."""
        totals, spans = Counter(), Counter()
        for (i, t), value in changes.items():
            totals[self.place(i, t)] += value
            spans[self.place(i, t)] += self.elapsed(t)
        rate = {place: totals[place] / spans[place] for place in spans}
        return self.anomalies(
            {(i, t): v - rate[self.place(i, t)] * self.elapsed(t) for (i, t), v in changes.items()}
        )

    def aggregated(self, feature, part, scale, reach=5):
        """Give, for each k, the sum of s x(i, τ - k) over the periods τ that a change spans."""
        x = self.weather(feature, part, range(self.dates[0], self.dates[-1] + 1))
        return [
            {
                (i, t): scale[i] * sum(x.get((i, t - j - k), 0.0) for j in range(self.elapsed(t)))
                for i, t in self.y
            }
            for k in range(reach)
        ]

    def trends(self, periods):
        """Give what the powers of time add to the changes, beyond a drift."""
        inputs, periods = self.inputs, np.array(periods)
        time = (periods - np.mean(self.periods)) / inputs.per_year
        powers = range(1, inputs.trend_degree + 1) if inputs.trends != "none" else []
        if inputs.is_differenced:
            return [time**power for power in powers]
        before = time - np.array([self.elapsed(t) for t in periods]) / inputs.per_year
        return [time**power - before**power for power in powers[1:]]

    def earlier(self, period, lag):
        position = self.position[period] - lag
        return self.dates[position] if position >= 0 else None

    def change(self, series):
        if self.inputs.is_differenced:
            return series
        pairs = {(i, t): (i, self.earlier(t, 1)) for i, t in series}
        return {now: series[now] - series[then] for now, then in pairs.items() if then in series}

    def lags(self, series, lags):
        """Give one series for each lag, with zero for what is unknown."""
        return [
            {(i, t): series.get((i, self.earlier(t, lag)), 0.0) for i, t in self.rows}
            for lag in lags
        ]

    def view(self, weights, weight, spatial, exposure=None):
        """Fit a view by GLS, which is least squares after multiplying by A = L M √W.

        W holds the rows' weights, M projects out the weighted fixed effects, and L whitens each
        period's map. For an outcome in levels the effects are differenced too. With an exposure, x
        is multiplied by s, the exposure over `exposure_at`, and M also projects out s by period. e
        is the residual of Ay on AZ, and ρ holds the coefficients of y's lags.
        """
        inputs, scale, stated_at = self.inputs, np.ones(self.n), None
        rows = self.rows
        if exposure:
            values = inputs.exposures[exposure]
            rows = [(i, t) for i, t in rows if not np.isnan(values[i])]
            used = [i for i, _ in rows]
            stated_at = np.average(values[used], weights=inputs.weights[used])
            deviation = np.sqrt(np.cov(values[used], aweights=inputs.weights[used], ddof=0))
            if min(values[used]) < 0 < max(values[used]) and abs(stated_at) < deviation / 10:
                stated_at += deviation
            scale = np.nan_to_num(values) / stated_at
        region, period = np.array(rows).T

        def changing(group):
            if inputs.is_differenced or self.without == "effects of the date before":
                return [group(i, t) for i, t in rows]
            return [(group(i, t), group(i, t - self.elapsed(t))) for i, t in rows]

        effects = [dummies(changing(self.place), np.array([self.elapsed(t) for t in period]))]
        effects += [dummies(changing(group)) for group in inputs.effects]
        trending = region if inputs.trends == "region" else inputs.parents[region]
        effects += [dummies(trending, trend) for trend in self.trends(period)]
        if exposure and self.without != "exposure's year effects":
            effects.append(dummies(period, scale[region] - scale.mean()))
        root = np.sqrt([weight[cell] for cell in rows])
        basis = orth(root[:, None] * np.hstack(effects), rcond=1e-10)
        within_date = spatial[np.ix_(region, region)] * np.equal.outer(period, period)
        a = within_date @ (np.eye(len(rows)) - basis @ basis.T) @ np.diag(root)

        def whitened(*series):
            return a @ np.array([[s[cell] for s in series] for cell in rows])

        y, z = whitened(self.y)[:, 0], whitened(*self.controls)
        gamma = coefficients(z, y)
        return SimpleNamespace(
            weights=weights, weight=weight, spatial=spatial, exposure=exposure, scale=scale,
            exposure_at=stated_at, rows=rows, a=a, whitened=whitened, y=y, z=z, rho=gamma[:3],
            e=y - z @ gamma,
        )  # fmt: skip

    def as_map(self, view, values):
        result = np.zeros((self.n, len(self.periods)))
        for (i, t), value in zip(view.rows, values, strict=True):
            result[i, self.periods.index(t)] = value
        return result

    def by_year(self, cells, values):
        """Give a row to each region in each season, and a column to each year."""
        per_year = self.inputs.per_year
        result = np.zeros((self.n * per_year, len(self.years)))
        for (i, t), value in zip(cells, values, strict=True):
            result[i * per_year + t % per_year, self.years.index(t // per_year)] = value
        return result

    def precision(self, view):
        """Give inverse-variance weights, from the region's other years.

        A row's own year would hold any effect. With v = e²/w, m the median of the regions' mean v,
        p periods a year, and n rows in the other years, the weight is (n + 4p) / (Σ v + 4p m).
        """
        squares = {}
        for (i, t), e in zip(view.rows, view.e, strict=True):
            squares.setdefault(i, {})[t] = e**2 / view.weight[i, t]
        usual = np.median([np.mean(list(own.values())) for own in squares.values()])
        prior = 0 if self.without == "shrinkage of variances" else 4 * len(self.seasons)
        weight, per_year = {}, self.inputs.per_year
        for i, t in view.rows:
            keeps_own = self.without == "leave-one-out variances"
            others = [
                square
                for s, square in squares[i].items()
                if s // per_year != t // per_year or keeps_own
            ]
            weight[i, t] = (len(others) + prior) / (sum(others) + prior * usual)
        return weight

    def vecchia(self, shocks):
        """Give L, by Vecchia's approximation.

        Row i is the standardised error of predicting i from its 20 nearest predecessors in a fixed
        shuffle, under the correlation Σ a(k) exp(-d / (k d₀)) for k = 1, 3, 9, 27. d₀ is the usual
        distance to the nearest one. The a(k) ≥ 0 are fitted to the shocks' products, and are scaled
        down to sum to at most 0.9.
        """
        north, east = np.radians(self.inputs.centres).T
        points = np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
        distance = np.linalg.norm(points[:, None] - points, axis=2)
        order = np.argsort(north)[np.random.default_rng(0).permutation(self.n)]
        before = {
            i: sorted(order[:k], key=distance[i].__getitem__)[:20] for k, i in enumerate(order)
        }
        usual = np.median([distance[i, before[i][0]] for i in order[self.n // 2 :]])
        decays = np.exp(-distance[..., None] / (usual * np.array([1, 3, 9, 27])))
        known = {(i, t): shocks[i, self.periods.index(t)] for i, t in self.rows}
        variance, left, right = np.mean(np.square(list(known.values()))), [], []
        for (i, t), shock in known.items():
            for j in before[i]:
                if (j, t) in known:
                    left.append(decays[i, j])
                    right.append(shock * known[j, t] / variance)
        shares = nnls(np.array(left), np.array(right))[0]
        if self.without != "cap on spatial correlation":
            shares *= min(1, 0.9 / max(shares.sum(), 0.9))
        correlation = decays @ shares
        np.fill_diagonal(correlation, 1)
        spatial = np.eye(self.n)
        for i, near in before.items():
            if near:
                slopes = np.linalg.solve(correlation[np.ix_(near, near)], correlation[near, i])
                spatial[i, near] = -slopes
                spatial[i] /= np.sqrt(1 - slopes @ correlation[near, i])
        return spatial

    def every_view(self):
        plain, has_centres = np.eye(self.n), self.inputs.centres is not None
        declared = {(i, t): self.inputs.weights[i] for i, t in self.rows}
        if means := self.inputs.means:
            declared = {
                (i, t): 1 / (1 / means[i, t] + 1 / means[i, self.earlier(t, 1)])
                for i, t in self.rows
            }
        equal = self.view("equal", declared, plain)
        first = self.view("efficient", self.precision(equal), plain)
        second = self.view("efficient", self.precision(first), plain)
        shocks = self.as_map(second, second.e)
        spatial = self.vecchia(shocks) if has_centres else plain

        # The efficient view also divides by each period's variance, shrunk towards one.
        squares = {(i, t): (spatial @ shocks)[i, self.periods.index(t)] ** 2 for i, t in self.rows}
        mean, weight = np.mean(list(squares.values())), {}
        for period in self.periods:
            own = {cell: square / mean for cell, square in squares.items() if cell[1] == period}
            variance = (sum(own.values()) + 50) / (len(own) + 50)
            weight |= {cell: second.weight[cell] / variance for cell in own}

        views = [equal]
        if has_centres:
            views.append(self.view("local", declared, spatial))
        views.append(self.view("efficient", weight, spatial))
        return views + [
            self.view(view.weights, view.weight, view.spatial, exposure)
            for exposure, view in product(self.inputs.exposures, views)
        ]

    def regressor(self, view, feature, contrast):
        """Give a contrast's regressor r in every region and period, whether or not it is a row.

            passing:    r = s (1 - ρ₁B - ρ₂B² - ρ₃B³)(1 - B) x
            same_year:  r = s (1 - D) x

        Without D, growth that drifts with each region's warming would pass for an effect. Between
        months or quarters the first is multiplied by 1 - D too, since seasons warm at different
        rates.
        """
        kind, part = contrast

        def x(i, t, lag):
            return self.x[feature, part].get((i, self.earlier(t, lag)), 0.0)

        values = {}
        for i, t in product(range(self.n), self.periods):
            value = x(i, t, 0)
            if kind == "passing":
                value -= x(i, t, 1)
                for lag, rho in enumerate(view.rho, start=1):
                    value -= rho * (x(i, t, lag) - x(i, t, lag + 1))
            values[i, t] = view.scale[i] * value
        if (kind == "same_year" or self.inputs.per_year > 1) and self.without != "detrending":
            drift = self.drift(values)
            values = {cell: value - drift[cell] for cell, value in values.items()}
        return values

    def net_of_controls(self, view, values):
        slopes = coefficients(view.z, view.whitened(values)[:, 0])
        fitted = {cell: slopes @ [control[cell] for control in self.controls] for cell in self.rows}
        return {cell: value - fitted.get(cell, 0.0) for cell, value in values.items()}

    def products(self, view, feature, contrast):
        """Give P(s,t) = Σ r(i,s) u(i,t) over places i, for years s and t, with u = A'e.

        r is net of the controls, and of each place's mean and any trends of its own.
        """
        values = self.centred(self.regressor(view, feature, contrast))
        values = self.centred(self.net_of_controls(view, values))
        return self.by_year(values, values.values()).T @ self.by_year(view.rows, view.a.T @ view.e)

    def centred(self, values):
        for periods in [] if self.without == "centring" else self.seasons:
            own = np.transpose([[self.elapsed(t) for t in periods], *self.region_trends(periods)])
            r = np.array([[values[i, t] for i in range(self.n)] for t in periods])
            left = r - own @ coefficients(own, r)
            values = values | {(i, periods[k]): value for (k, i), value in np.ndenumerate(left)}
        return values

    def region_trends(self, periods):
        return self.trends(periods) if self.inputs.trends == "region" else []

    def inflation(self, crossed):
        """Give κ, which corrects for the dependence between years that flips ignore.

        Q is P over its spread, with a zero diagonal. Over the n(d) pairs of years that are d apart,
        a(d) is the mean of Q'Q and b(d) that of QQ', each summed over the features. Then κ² is Σ
        n(d) a(d) b(d) / (n(0) a(0) b(0)), but at least T / (T - 1 - the degrees of the trends).
        """
        n_years, terms = len(self.years), {}
        dated = sorted({t // self.inputs.per_year for t in self.dates})
        for s, t in product(range(n_years), repeat=2):
            of_shocks = sum(q[:, s] @ q[:, t] for q in crossed)
            of_weather = sum(q[s] @ q[t] for q in crossed)
            apart = abs(dated.index(self.years[s]) - dated.index(self.years[t]))
            terms.setdefault(apart, []).append((of_shocks, of_weather))
        joint = {d: len(pairs) * np.mean(pairs, axis=0).prod() for d, pairs in terms.items()}
        serial = sum(joint.values()) / joint[0]
        floor = n_years / (n_years - 1 - len(self.region_trends(self.periods)))
        if self.without == "serial-dependence adjustment":
            return np.sqrt(floor)
        return np.sqrt(max(serial, 0 if self.without == "degrees-of-freedom floor" else floor))

    def test(self, flips, rng):
        """Give the statistics, their p-values and the critical values.

        With V = Σ P(s,t)² / (T - 1) over s ≠ t, a score is z(t) = P(t,t) / √V, and the statistic is
        |Σ z(t)| / κ. A named group has the root of Wald's, with a covariance from the same pairs of
        years, so it may have more features than there are years. A draw is the largest statistic
        under random signs, without κ. `critical`, which widens the estimate's intervals after a
        search, takes normal draws and scores of length one, so no effect makes it grow.
        """
        n_years, tested, self.t, self.statistic = len(self.years), [], {}, {}
        for (v, view), contrast in product(enumerate(self.views), self.contrasts):
            own, crossed = {}, []
            for feature in self.features:
                p = self.products(view, feature, contrast)
                others = p - np.diag(np.diag(p))
                spread = np.sqrt((others**2).sum() / (n_years - 1))
                own[feature] = np.diag(p) / spread
                crossed.append(others / spread)
            inflation = self.inflation(crossed)
            for feature, score in own.items():
                self.t[v, contrast, feature] = abs(score.sum()) / inflation
            if self.inputs.is_joint:
                covariance = [[(a * b).sum() / (n_years - 1) for a in crossed] for b in crossed]
                here = [(np.array(list(own.values())), np.array(covariance))]
            else:
                here = [(score[None], np.eye(1)) for score in own.values()]
            self.statistic[v, contrast] = max(wald(z.sum(axis=1), c) for z, c in here) / inflation
            tested += here
        signs, normals = (
            rng.choice([-1.0, 1.0], (flips, n_years)),
            rng.normal(size=(flips, n_years)),
        )
        flipped = [max(wald(z @ draw, c) for z, c in tested) for draw in signs]
        gaussian = [max(wald(z @ draw, z @ z.T) for z, _ in tested) for draw in normals]
        least = 0 if self.without == "floor on p" else 2.0 ** (1 - n_years)
        self.p_of = lambda t: max((1 + sum(draw >= t for draw in flipped)) / (1 + flips), least)
        self.p = {key: self.p_of(t) for key, t in self.t.items()}
        rank = round(self.level * (flips + 1))
        self.critical_t, self.critical = (
            sorted(draws)[-rank] if least <= self.level else np.inf for draws in (flipped, gaussian)
        )

    def standard_error(self, view, influence, residual):
        """Give a slope's error, clustered by year with a leverage correction, and with a floor.

        The floor sets each year's influence against the other years' residuals, since a few hot
        years can make the clustered error far too small by chance.
        """
        h, e = self.by_year(view.rows, influence), self.by_year(view.rows, residual)
        years = len(self.years)
        clustered = crossed = 0.0
        for t in range(years):
            leverage = h[:, t] @ h[:, t] / (h**2).sum()
            if self.without == "leverage correction":
                leverage = 0
            clustered += (h[:, t] @ e[:, t]) ** 2 / (1 - leverage)
            crossed += sum((h[:, s] @ e[:, t]) ** 2 for s in range(years) if s != t) / (years - 1)
        return np.sqrt(clustered if self.without == "variance floor" else max(clustered, crossed))

    def cochrane_orcutt(self, view, feature, part):
        """Filter out three lags of the errors, for an outcome that skips periods."""
        sums = self.aggregated(feature, part, view.scale)
        x, y_lags, others = view.whitened(*sums), view.z[:, :3], view.z[:, 3:]
        x_lags = [view.whitened(*self.lags(self.without_drift(s), [1, 2, 3])) for s in sums]
        first = coefficients(np.c_[x, others], view.y)
        error_lags = y_lags - sum(first[k] * x_lags[k] for k in range(5))
        rho = coefficients(np.c_[error_lags, x, others], view.y)[:3]
        filtered = [x[:, k] - x_lags[k] @ rho for k in range(5)]
        return view.y - y_lags @ rho, np.column_stack([*filtered, others])

    def slope(self, view, feature, part):
        """Give the slope of the same period's weather, and its error."""
        if self.skips_periods:
            y, columns = self.cochrane_orcutt(view, feature, part)
        else:
            exposed = {
                (i, t): view.scale[i] * value for (i, t), value in self.x[feature, part].items()
            }
            y, columns = view.y, np.hstack([view.whitened(*self.lags(exposed, range(5))), view.z])
        solver = np.linalg.pinv(columns, rcond=1e-9)
        b = solver @ y
        return b[0], self.standard_error(view, solver[0], y - columns @ b)

    def leader(self):
        view, contrast = max(self.statistic, key=self.statistic.get)
        feature = max(self.features, key=lambda name: self.t[view, contrast, name])
        explained = {}
        for (v, c, name), p in self.p.items():
            other = self.views[v]
            if p <= self.level and c == contrast and other.weights == self.views[view].weights:
                r = other.whitened(self.net_of_controls(other, self.regressor(other, name, c)))[
                    :, 0
                ]
                explained[v, name] = (r @ other.e) ** 2 / (r @ r)
        return max(explained, key=explained.get) if explained else (view, feature)

    def estimate(self):
        """Give each view's slope and interval, which reaches zero unless the view rejects."""
        lead, winner = self.leader()
        self.leading = self.views[lead]
        for v, view in enumerate(self.views):
            best = max((key for key in self.t if key[0] == v), key=self.t.get)
            view.t = max(t for key, t in self.statistic.items() if key[0] == v)
            view.p, view.feature = self.p_of(view.t), best[2]
            if v == lead:
                view.feature = winner
            _, view.part = max(self.contrasts, key=lambda c: self.statistic[v, c])
            view.effect, view.std_error = self.slope(view, view.feature, view.part)
            reach = self.critical * view.std_error
            if view.p > self.level and self.without != "agreement with the test":
                reach = max(reach, abs(view.effect) * max(self.critical_t / view.t, 1))
            view.interval = (view.effect - reach, view.effect + reach)
