"""Write the answer as the terminal shows it when a run ends."""

import textwrap

from heatwave_econ.core.errors import some
from heatwave_econ.core.panel import regions_lost_in_words
from heatwave_econ.report.facts.answer import answer_facts
from heatwave_econ.report.prose import Writer
from heatwave_econ.report.results import Results

MAX_LINES = 14
"""The answer takes at most so many lines. Notes on the data come on top."""
_WIDTH, _INDENT = 100, 11
_MOST_PER_ENTRY = 9  # The answer's three sentences fit in so many lines, even with long names.


def closing_lines(results: Results) -> list[str]:
    """Give the main result or, without inference.json, the published procedure's answer."""
    facts, numbers = answer_facts(results)
    facts["folder"] = results.paths["summary"].parent.as_posix()
    rows = Writer(facts, numbers).plain("closing").splitlines()
    entries = [_wrapped(*row.split("**", 2)[1:]) for row in rows]
    files = len(entries) - (2 if results.synthetic else 1)
    answer, ending = entries[:files], entries[files:]
    # Long names can leave no room for the details. The first two entries always stay.
    while len(answer) > 2 and sum(map(len, [*answer, *ending])) > MAX_LINES:
        answer.pop()
    notes = [_wrapped(label, text) for label, text in _notes_on_data(results).items()]
    return [line for lines in [*answer, *notes, *ending] for line in lines]


def _notes_on_data(results: Results) -> dict[str, str]:
    """Say, by label, what the study left out of its inputs or had to assume about them."""
    summary, outcome, notes = results.summary, results.outcome, {}
    if summary.regions_lost:
        lost = regions_lost_in_words(summary.regions_lost, summary.n_regions, results.naming.units)
        notes["Left out"] = f"{lost}."
    marks = {"missing": outcome.marks_read_as_missing, "zero": outcome.marks_read_as_zero}
    if read := [f"as {meaning}: {_counted(counts)}" for meaning, counts in marks.items() if counts]:
        notes["Marks"] = f"The outcome's values read {'; '.join(read)}."
    if guessed := summary.weather.guessed_units:
        units = ", ".join(f"{variable} in {unit}" for variable, unit in guessed.items())
        notes["Units"] = f"The weather names no unit. By its values, it has {units}."
    return notes


def _counted(marks: dict[str, int]) -> str:
    commonest = sorted(marks, key=lambda mark: -marks[mark])
    return some(f"{mark!r} ({marks[mark]:,})" for mark in commonest)


def _wrapped(label: str, text: str) -> list[str]:
    return textwrap.wrap(
        text.strip(),
        _WIDTH,
        initial_indent=f"{label:{_INDENT}}",
        subsequent_indent=" " * _INDENT,
        break_on_hyphens=False,
        max_lines=_MOST_PER_ENTRY,
    )
