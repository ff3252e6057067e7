"""joint_extremes.json holds the regions' extremal dependence, and its causes."""

import pandas as pd

from heatwave_econ.core.records import Interval, Record

RETURN_YEARS = 10


class DistanceBin(Record):
    """A bin holds the pairs within a range of distances."""

    from_km: float
    to_km: float
    mean_km: float
    pairs: int
    theta: float
    """The extremal coefficient is 1 if a pair's maxima move as one, and 2 if independent."""
    interval: Interval
    chance: float
    """One region passes its return level with this chance, given that the other does."""


class Candidate(Record):
    label: str
    p: float
    """This is the largest p of the sets without it. It is void if all sets are rejected."""


class SetTested(Record):
    covariates: list[str]
    p: float
    """This tests that, given these, dependence is the same in every environment."""


class JointExtremesResult(Record):
    causes: list[str]
    """Every invariant set holds these candidates."""
    rejected: bool
    """If true, no set is invariant: a cause is missing, or the model has the wrong form."""
    candidates: dict[str, Candidate]
    sets: list[SetTested]
    bands: list[DistanceBin]
    years: list[int]
    regions: int
    regions_left_out: int
    """These regions lack a year, or have maxima that never vary."""
    tested_years: list[int]
    """The covariates are known in these years, and for the next two counts."""
    tested_regions: int
    tested_pairs: int
    spans: int
    """So many spans of years are environments."""
    parents: int
    """So many parents are environments: none without `by_parent` or two that are large enough."""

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
        """Return a row for each bin of distance."""
        return pd.DataFrame(map(dict, self.bands), columns=list(DistanceBin.model_fields))

    def __repr__(self) -> str:
        causes = (
            "every set is rejected" if self.rejected else ", ".join(self.causes) or "none shown"
        )
        table = self.tidy().drop(columns="interval").to_string(index=False, float_format="%.4g")
        return f"Joint extremes. Causes: {causes}.\n{table}"

    __str__ = __repr__
