"""The terminal: one line a step, then the answer or the fault. Snakemake finds this by name."""

import logging
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

_INPUT_ERROR = re.compile(
    r"^(?:InputError|Unavailable) in file .*\n(.*)|^\s*(?:InputError|Unavailable): (.*)", re.M
)
_NO_ROOM = re.compile(r"\[Errno (?:13|27|28|30|122)\] (.*)")
_KILLED = re.compile(r"SIGKILL|exit status 137")
_INTERRUPTED = re.compile(r"Terminating processes on user request|SIGINT|exit status 130")

Lines = Callable[[], list[str]]


@dataclass
class Terminal:
    """The Snakefile tells the logger through this what to end with."""

    answer: Lines
    faults: Lines
    warnings: Lines
    """These stand before a fault."""
    docstring: Callable[[str], str | None]
    """This gives a rule's docstring from its name."""
    has_succeeded: bool = False
    current: ClassVar[Terminal | None] = None
    has_logger: ClassVar[bool] = False

    @classmethod
    def register(cls, **callbacks: Any) -> Terminal:
        cls.current = cls(**callbacks)
        return cls.current

    def succeeded(self) -> None:
        self.has_succeeded = True
        if not self.has_logger:
            print(*self.answer(), sep="\n", flush=True)

    def failed(self) -> None:
        if not self.has_logger:
            print(*self.warnings(), *self.faults(), sep="\n", flush=True)


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self._shows_all = settings.verbose or settings.printshellcmds or settings.debug_dag
        self._errors: list[str] = []
        self._started = time.monotonic()
        self._is_closed = self._was_interrupted = False
        Terminal.has_logger = True

    def emit(self, record: logging.LogRecord) -> None:
        event, text = getattr(record, "event", None), self.format(record)
        is_idle = text.startswith("Nothing to be done")
        if is_idle and Terminal.current and not self.common_settings.dryrun:
            Terminal.current.succeeded()
        self._was_interrupted |= bool(_INTERRUPTED.search(text))
        if record.levelno >= logging.ERROR:
            self._errors.append(text)
        if self._shows_all:
            _say(text)
        elif record.levelno >= logging.ERROR:
            return
        elif self.common_settings.dryrun:
            with suppress(BrokenPipeError):  # A reader such as `head` may stop early.
                print(text, flush=True)
        elif event == LogEvent.JOB_INFO and (step := _step(record)):
            minutes, seconds = divmod(round(time.monotonic() - self._started), 60)
            _say(f"{minutes:3}:{seconds:02}  {step}")
        elif is_idle or record.levelno == logging.WARNING:
            _say(text)

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed, terminal = True, Terminal.current
        if terminal and terminal.has_succeeded:
            print("", *terminal.answer(), sep="\n", flush=True)
        elif self._was_interrupted:
            _say("\nStopped. Finished steps are kept, and the same command resumes.")
        elif self._errors:
            faults = (terminal.faults() if terminal else []) or _faults_in("\n".join(self._errors))
            if not faults and not self._shows_all:
                faults = self._errors
            _say("\n".join(["", *(terminal.warnings() if terminal else []), *faults]))


def _step(record: Any) -> str | None:
    """Say what a job does, in its rule's words. A rule that only gathers results says nothing."""
    if record.rule_msg or not record.output or not Terminal.current:
        return record.rule_msg
    about = (Terminal.current.docstring(record.rule_name) or record.rule_name).strip()
    about = about.splitlines()[0].removesuffix(".")
    whose = "".join(f"{value}: " for value in list(record.wildcards.values())[:1])
    return whose + about[0].lower() + about[1:]


def _faults_in(text: str) -> list[str]:
    """Find what the user can mend, without the traceback that Snakemake puts around it."""
    if found := _INPUT_ERROR.search(text):
        return [f"Error: {found[1] or found[2]}"]
    if found := _NO_ROOM.search(text):
        return [f"Error: cannot write in this folder ({found[1]}). Check its room and permissions."]
    if _KILLED.search(text):
        return ["Error: a job was killed, most likely for want of memory. Use fewer --cores."]
    return []


def _say(text: str) -> None:
    if text:
        print(text, file=sys.stderr, flush=True)
