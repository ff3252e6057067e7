from heatwave_econ.config.analysis import Inference, PanelSettings
from heatwave_econ.config.inputs import ChannelFile
from heatwave_econ.io.files import write_record
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.channel.estimate import estimate_channel
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.study.load import Study


def run(
    job: Job, options: ChannelFile, panel: PanelSettings, inference: Inference, methods: Methods
) -> None:
    files = job.files["channel"], job.files.get("cpi")
    found = estimate_channel(Study(job.inputs), *files, options, panel, inference, methods)
    write_record(found, job.outputs[0])
