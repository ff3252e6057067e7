"""Write the answer as the terminal shows it when a run ends."""

import textwrap

from heatwave_econ.core.panel import regions_lost_in_words
from heatwave_econ.report.document import Bullets, plain_text
from heatwave_econ.report.facts.answer import answer_facts
from heatwave_econ.report.prose import Writer
from heatwave_econ.report.results import Results

MAX_LINES = 14
_WIDTH, _INDENT = 100, 11


def closing_lines(results: Results) -> list[str]:
    """Give the verdict or, without inference.json, the published procedure's answer."""
    facts, numbers = answer_facts(results)
    facts["folder"] = results.paths["summary"].parent.as_posix()
    (rows,) = Writer(facts, numbers).usual("closing")
    assert isinstance(rows, Bullets)
    entries = [_wrapped(label.text, plain_text(text)) for label, *text in rows.entries]
    files = len(entries) - (2 if results.synthetic else 1)
    answer, ending = entries[:files], entries[files:]
    notes = [_wrapped(label, text) for label, text in _notes_on_data(results).items()]
    # Details give way, the last first. The answer, its feature and the notes never do.
    while len(answer) > 2 and sum(map(len, [*answer, *notes, *ending])) > MAX_LINES:
        answer.pop()
    return [line for lines in [*answer, *notes, *ending] for line in lines]


def _notes_on_data(results: Results) -> dict[str, str]:
    """Say, by label, what the study left out of its inputs or had to assume about them."""
    summary, notes = results.summary, {}
    if summary.regions_lost:
        lost = regions_lost_in_words(summary.regions_lost, summary.n_regions, results.naming.units)
        notes["Left out"] = f"{lost}."
    return notes


def _wrapped(label: str, text: str) -> list[str]:
    return textwrap.wrap(
        text.strip(),
        _WIDTH,
        initial_indent=f"{label:{_INDENT}}",
        subsequent_indent=" " * _INDENT,
        break_on_hyphens=False,
        max_lines=5,
    )
