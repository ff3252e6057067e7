from heatwave_econ.config.analysis import Warming
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.regions import KEYS, REGION, YEAR
from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import read_about, read_table, write_table
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.warming.estimate import warming_scenarios
from heatwave_econ.sections.warming.result import Outlook
from heatwave_econ.sections.warming.scenarios import GRID, AboutWarmed, uniform_scenarios
from heatwave_econ.study.load import Study
from heatwave_econ.study.valuation import Valuation


def run(job: Job, warming: Warming) -> None:
    study, about = Study(job.inputs), read_about(AboutWarmed, job.inputs["warmed"])
    feature, prices = study.verdict.feature, Valuation.of(study)
    warmed = read_table(job.inputs["warmed"])
    uniform = {name: degrees for name, degrees in about.degrees.items() if name != GRID}
    is_same = (about.feature, uniform) == (feature, uniform_scenarios(warming.degrees))
    if not (is_same and prices.ids.isin(warmed[REGION].unique()).all()):
        raise InputError(
            f"The package has warmer weather only for {about.feature} in its own study's regions, "
            f"at warming.degrees {list(uniform.values())}; the verdict is now on {feature}. "
            "More needs the daily weather. Restore the package's settings, or delete "
            f"warming.json and tables/warming.csv in {job.folder} to go on without this section."
        )
    measured = read_table(job.inputs["heatwaves"], [*KEYS, feature])
    usual = measured.pivot(index=REGION, columns=YEAR, values=feature)
    scenarios, by_region = warming_scenarios(
        study.verdict, prices, usual, warmed, about.degrees, add_up=warming.add_up
    )
    outlook = Outlook(
        feature=feature,
        significant=study.verdict.significant,
        usual=usual.loc[prices.ids, prices.years].mean(axis=1).mean(),
        regions=len(prices.ids),
        regions_left_out=study.attrition[-1].counties - len(prices.ids),
        scenarios=scenarios,
    )
    write_record(outlook, job.outputs[0])
    write_table(by_region, job.outputs[1], None, study.naming.id_column)
