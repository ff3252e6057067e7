"""joint_extremes.json: how far regions have their hottest days in the same years, and why."""

import pandas as pd

from heatwave_econ.core.records import Interval, Record

RETURN_YEARS = 10


class DistanceBin(Record):
    """The pairs within a range of distances."""

    from_km: float
    to_km: float
    mean_km: float
    pairs: int
    theta: float
    """The extremal coefficient: 1 if a pair's maxima move as one, and 2 if they are independent."""
    interval: Interval
    chance: float
    """That one region passes its level of once in `RETURN_YEARS`, given that the other does."""


class Candidate(Record):
    label: str
    p: float
    """That it is no cause: the largest of the sets without it. Void if all sets are rejected."""


class SetTested(Record):
    covariates: list[str]
    p: float
    """That, given these, dependence is the same in every environment."""


class JointExtremesResult(Record):
    causes: list[str]
    """The candidates that every invariant set holds."""
    rejected: bool
    """Whether no set is invariant: a cause is missing, or the model has the wrong form."""
    candidates: dict[str, Candidate]
    sets: list[SetTested]
    bands: list[DistanceBin]
    years: list[int]
    regions: int
    regions_left_out: int
    """For a missing year, or maxima that never vary."""
    tested_years: list[int]
    """Those in which the covariates are known, as for the next two."""
    tested_regions: int
    tested_pairs: int
    spans: int
    """Of years, as environments."""
    parents: int
    """As environments; 0 without `by_parent`, or if fewer than two are large enough."""

    @property
    def return_years(self) -> int:
        return RETURN_YEARS

    @property
    def labels(self) -> list[str]:
        return [candidate.label for candidate in self.candidates.values()]

    @property
    def cause_labels(self) -> list[str]:
        return [self.candidates[name].label for name in self.causes]

    @property
    def best_p(self) -> float:
        return max(tested.p for tested in self.sets)

    def tidy(self) -> pd.DataFrame:
        """One row a band of distance."""
        return pd.DataFrame(map(dict, self.bands), columns=list(DistanceBin.model_fields))

    def __repr__(self) -> str:
        causes = (
            "every set is rejected" if self.rejected else ", ".join(self.causes) or "none shown"
        )
        table = self.tidy().drop(columns="interval").to_string(index=False, float_format="%.4g")
        return f"Joint extremes. Causes: {causes}.\n{table}"

    __str__ = __repr__
