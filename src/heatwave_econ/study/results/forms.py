"""These records rank the forms of the weather by their error on held-out years."""

from heatwave_econ.core.records import Number, Record


class Form(Record):
    name: str
    """This is an index's or a named feature's name, or else the same as `kind`."""
    kind: str
    """This is a group's kind, such as `bins` or `heatwave`, or `none` for no weather at all."""
    label: str
    n_features: int
    rmse: float
    """It is the root of the weighted mean squared error, in the unit of the outcome."""
    reduction_pct: Number
    """The RMSE is so many percent below that of no weather."""
    excess: float
    """The RMSE is so much above that of the best form."""
    std_error: Number
    """This is the standard error of `excess`, by year. It is zero for the best form."""
    n_candidates: int = 1
    """If there are more than one, each fold chose among them without its held-out year."""
    chosen: dict[str, int] = {}
    """Each feature that was so chosen has the number of folds that chose it, the most first."""


class Forms(Record):
    forms: list[Form]
    """The best is first. No weather is always among them."""
    n_obs: int
    """Every form predicts these same rows."""
    rows_left_out: int = 0
    """These lack some form's weather or a control, or their region has too few other years."""
    n_years: int
    """Each year is held out once."""
