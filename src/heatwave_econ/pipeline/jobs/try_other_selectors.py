from tqdm import tqdm

from heatwave_econ.config.analysis import Inference, Methods, Selection
from heatwave_econ.io.files import write_record
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.methods.result import Opinions
from heatwave_econ.sections.methods.selectors import SELECTORS, Evidence
from heatwave_econ.study.load import Study


def run(job: Job, selection: Selection, inference: Inference, methods: Methods) -> None:
    panel = Study(job.inputs).panel
    evidence = Evidence(panel, selection, inference, methods)
    names = tqdm(SELECTORS, "Other selectors", delay=2, leave=False)
    picks = {name: SELECTORS[name](evidence).summarised(panel.catalogue) for name in names}
    write_record(Opinions(picks=picks, blanket=evidence.blanket.graph), job.outputs[0])
