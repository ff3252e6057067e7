"""The paper credits Copernicus as its licence asks."""

import pytest
from support.drawn import drawn_unrendered
from support.manuscript import text_of
from support.project import says
from support.written_study import written_study

from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.report.formats import with_citations
from heatwave_econ.report.paper import manuscript
from heatwave_econ.report.results import Results


@pytest.mark.parametrize(("collection", "doi"), [("era5", "adbb2d47"), ("era5_land", "e2161bac")])
def test_the_notice_has_its_year_and_the_data_set_its_doi(tmp_path, monkeypatch, collection, doi):
    results, _ = written_study(tmp_path)
    origin = WeatherOrigin(source="earthengine", collection=collection, download_year=2025)
    monkeypatch.setattr(Results, "weather", origin.changed(cell_degrees=(1, 1)))
    text = text_of(with_citations(manuscript(drawn_unrendered(results, tmp_path), tmp_path, {})))
    assert says(text, "modified Copernicus Climate Change Service information 2025")
    assert f"doi.org/10.24381/cds.{doi}" in text.partition("\nReferences\n")[2]
