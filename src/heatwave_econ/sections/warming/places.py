"""Give the report what each scenario does to each region."""

from collections.abc import Iterator

from heatwave_econ.core.regions import REGION
from heatwave_econ.io.parquet import read_table
from heatwave_econ.report import words
from heatwave_econ.report.place_costs import AVERAGE_YEAR, Case
from heatwave_econ.report.results import Results
from heatwave_econ.sections.warming.result import SCENARIO, WarmingResult
from heatwave_econ.study.estimate.valuation import Valuation

_NOTE = (
    "Warming extends a short-run response, and is no forecast: nobody adapts, and rain stays as it "
    "was."
)


def warming_cases(results: Results, prices: Valuation) -> Iterator[Case]:
    table = read_table(results.paths["warming_by_region"]).set_index(REGION)
    for scenario in results.record(WarmingResult, "warming").scenarios:
        changes = table.loc[table[SCENARIO] == scenario.name, ["change", "low", "high"]]
        label = f"With {scenario.label}"
        if scenario.local_degrees:
            label += f" ({words.several(len(scenario.local_degrees), 'climate model')})"
        yield Case(
            name=f"warming {scenario.name}",
            label=label,
            against=f"{AVERAGE_YEAR} of the study",
            table=prices.with_amounts(changes.reindex(prices.regions).to_numpy()),
            note=_NOTE,
        )
