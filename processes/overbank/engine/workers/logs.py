"""Log lines that name their job."""

import logging
from contextvars import ContextVar

job: ContextVar[str] = ContextVar("job")


class _Formatter(logging.Formatter):
    """Writes each event on one line, even if it quotes a user's text that has line breaks."""

    every_thread = "-"

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        record.job = job.get(self.every_thread)
        return super().formatMessage(record).replace("\n", r"\n").replace("\r", r"\r")


FORMATTER = _Formatter("%(asctime)s %(levelname)s job=%(job)s %(name)s: %(message)s")


def configure(level: str) -> None:
    """Set Overbank's log level. Libraries stay at WARNING, since below it they quote URLs."""
    handler = logging.StreamHandler()
    handler.setFormatter(FORMATTER)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("overbank").setLevel(level)
