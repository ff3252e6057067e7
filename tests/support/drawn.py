"""Make a study's exhibits without rendering its figures, which is what takes the time."""

from unittest import mock

from heatwave_econ.core.declarations import declared_files
from heatwave_econ.report.exhibits import drawing
from heatwave_econ.sections.registry import EXHIBIT_GROUPS
from support.tables import assert_csvs_are_tables


def _touch(chart, results, *paths):
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def drawn(results, folder, *sections):
    """Draw the maps, the charts and these sections' exhibits under `folder`, and check each CSV."""
    for group in ("maps", "charts", *sections):
        drawing.draw_exhibits(EXHIBIT_GROUPS[group], results, folder, group)
        assert all((folder / file).exists() for file in declared_files(EXHIBIT_GROUPS[group]))
    assert_csvs_are_tables(folder)
    return results


def drawn_unrendered(results, folder, *sections):
    """Do as `drawn` does, but leave the figures' files empty."""
    with mock.patch.object(drawing, "_save_chart", _touch):
        return drawn(results, folder, *sections)
