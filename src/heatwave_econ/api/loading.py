"""A finished run, back in Python."""

from pathlib import Path

from heatwave_econ.core.errors import InputError
from heatwave_econ.sections.load import FullStudy
from heatwave_econ.workflow.records import current_results


def load(folder: str | Path) -> FullStudy:
    """Open a dataset's results. Each is read when it is first used.

    Parameters
    ----------
    folder
        `results/<dataset>`, once the workflow has run.

    Returns
    -------
    Study
        With `regions`, `levels` (the features), `panel`, `selected`, `summary`, `verdict` and
        `inference`, and `robustness`, `compare` and the other sections that were made. These are
        the objects that the other functions take and give. A result that was made from an earlier
        version of another is left out, so that two runs are never mixed.

    Examples
    --------
    >>> study = load("results/era5")  # doctest: +SKIP
    >>> verdict(study.panel, trends="parent")  # doctest: +SKIP
    """
    paths = current_results(Path(folder).expanduser())
    if "heatwaves" not in paths:
        raise InputError(
            f"{folder} holds no results of this release. Run the workflow, and give a folder such "
            "as results/sample."
        )
    return FullStudy(paths)
