"""What a step declares. Its rule, its reruns and the work that runs share all follow from this."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from heatwave_econ.pipeline.runs import Run


class Need(NamedTuple):
    """An input that another step makes."""

    stem: str
    run: Run | None = None
    """Whose, if not the job's own run's."""
    tile: int | None = None
    alias: str | None = None
    """Its key among the job's inputs, if not the stem."""


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    """Of its rule."""
    about: str
    writes: tuple[str, ...]
    """Paths with `{run}`, and `{tile}` for a step with one job a tile. A folder ends in `/`."""
    reads: Callable[[Run], Iterable[str | Need]] = lambda run: ()
    """What other steps write, by stem."""
    roles: Callable[[Run], Iterable[str]] = lambda run: ()
    """The dataset's files that it reads, `weather` among them."""
    settings: Callable[[Run], Mapping[str, object]] = lambda run: {}
    """All that the job learns of the settings. Two runs with the same share the job."""
    transport: Callable[[Run], Mapping[str, object]] = lambda run: {}
    """Keywords that cannot change the result, such as a timeout. They override `settings`."""
    applies: Callable[[Run], bool] = lambda run: True
    job: str | None = None
    """Its module under `pipeline/jobs/`, if not its name."""
    also_imports: Callable[[Run], Iterable[str]] = lambda run: ()
    """Modules that the job imports by name."""
    also_reads: Callable[[Run], Iterable[Path]] = lambda run: ()
    """Other files of the user's."""
    templates: tuple[Path, ...] = ()
    """Files or folders of the installation that the job reads."""
    may_write: tuple[str, ...] = ()
    """What the job writes or removes, depending on the data. It returns those that it wrote."""
    threads: int = 1
    mem_mb: int = 1000
    """Whatever the size of the study."""
    copies: int = 0
    """How many times over it may hold every feature of every region and year, besides."""
    minutes: int = 10
    priority: int = 0
    """Higher goes first: what finds faults in the input soon, and what most must wait for."""
    is_local: bool = False
    """On a cluster it runs where Snakemake does, since it may need the network."""

    @property
    def module(self) -> str:
        return f"heatwave_econ.pipeline.jobs.{self.job or self.name}"

    @property
    def stems(self) -> list[str]:
        """What each output is called among other steps' inputs: `daily`, `raw/weather`."""
        names = (re.sub(r"^\w+/{run}/(tiles/)?|_{tile}", "", path) for path in self.writes)
        return [name.partition(".")[0] for name in names]

    @property
    def is_tiled(self) -> bool:
        return "{tile}" in self.writes[0]


def results(*names: str) -> tuple[str, ...]:
    return tuple(f"results/{{run}}/{name}" for name in names)


def data(*names: str) -> tuple[str, ...]:
    return tuple(f"data/{{run}}/{name}" for name in names)


def sections(*names: str) -> Callable[[Run], Mapping[str, object]]:
    return lambda run: {name: getattr(run.settings, name) for name in names}


def always(*stems: str) -> Callable[[Run], Iterable[str]]:
    return lambda run: stems


def is_main(run: Run) -> bool:
    return run.variant is None
