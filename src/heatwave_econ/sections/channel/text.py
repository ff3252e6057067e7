"""Give text.md its live numbers, and what it needs beyond the result."""

import numpy as np

from heatwave_econ.report import words
from heatwave_econ.report.facts.answer import Facts, Numbers
from heatwave_econ.report.results import Results, as_modelled
from heatwave_econ.sections.channel.result import Channel


def one_more(found: Channel) -> str:
    """Say what the effect is of, such as “1% more corn yield”."""
    channel = found.channel
    if channel.transform.is_logged:
        return f"1% more {channel.name}"
    unit = f" ({channel.unit})" if channel.unit else ""
    return f"one more unit of {channel.name}{unit}"


def template_names(results: Results) -> tuple[Facts, Numbers]:
    found = results.record(Channel, "channel")
    numbers = {
        "channel_effect": words.number(found.effect),
        "channel_interval": words.interval(found.interval),
        "channel_least_squares": words.number(found.least_squares.estimate),
        "channel_f": words.number(found.first_stage_f),
    }
    learners = found.variation.learners if found.variation else {}
    facts = {
        **found,
        "name": found.channel.name,
        "modelled": as_modelled(found.channel, results.time),
        "one_more": one_more(found),
        "is_bounded": words.is_bounded(found.interval),
        "is_significant": found.p <= results.level,
        "is_refuted": found.where_absent is not None and found.where_absent.p <= results.level,
        "could_be_direct": found.where_absent is not None
        and found.where_absent.interval[0]
        <= found.reduced_form.estimate
        <= found.where_absent.interval[1],
        "ranges": {
            name: np.quantile(list(learnt.effects.values()), [0.1, 0.9]).tolist()
            for name, learnt in learners.items()
        },
        "borne_out": [
            name
            for name, learnt in learners.items()
            if learnt.p <= results.level and learnt.upper.estimate > learnt.lower.estimate
        ],
    }
    return {"channel": facts}, numbers
