"""Define the forms in which an outcome, and with it the weather, can enter the model."""

from enum import StrEnum


class Transform(StrEnum):
    GROWTH = "growth"
    CHANGE = "change"
    LOG = "log"
    LEVEL = "level"

    @property
    def is_differenced(self) -> bool:
        """Tell whether the outcome and the features enter as changes from the year before."""
        return self in (Transform.GROWTH, Transform.CHANGE)

    @property
    def is_logged(self) -> bool:
        """Tell whether the outcome is 100 times its logarithm, so that effects are in percent."""
        return self in (Transform.GROWTH, Transform.LOG)

    @property
    def column(self) -> str:
        """Name the outcome's column in the tables that are written."""
        return "growth" if self is Transform.GROWTH else "outcome"

    def lag_columns(self, lags: int) -> list[str]:
        return [f"{self.column}_lag{lag}" for lag in range(1, lags + 1)]
