"""An extract is the part of a ready table that a study reads, and so all that its package holds."""

from heatwave_econ.config.inputs import ChannelFile, CovariatesFile, OutcomeFile
from heatwave_econ.config.ready_features import ReadyFeatures
from heatwave_econ.core.records import Record
from heatwave_econ.core.time import Time

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
"""An extract is plain text, so only such a file's keeps the file's name."""


class Extract(Record):
    """Each role that reads the table has its settings here."""

    dataset: str
    time: Time
    covariate_names: list[str]
    weight_names: list[str]
    """These columns are sought beside the outcome."""
    weather: ReadyFeatures | None = None
    outcome: OutcomeFile | None = None
    channel: ChannelFile | None = None
    covariates: CovariatesFile | None = None
