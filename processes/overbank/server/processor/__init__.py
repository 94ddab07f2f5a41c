"""A processor that publishes any Overbank process in a stock pygeoapi."""

import logging
import os
import subprocess
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from pygeoapi.process.base import BaseProcessor, ProcessorExecuteError

from overbank.core.scratch import SCRATCH, sweep, temporary_folder
from overbank.core.types import JSON
from overbank.engine.description import describe
from overbank.engine.registry import installed
from overbank.server.processor.messages import ANSWER, ChildAnswer, ChildRequest, Settings

logger = logging.getLogger("overbank")


class OverbankProcessor(BaseProcessor):  # type: ignore[misc]
    """Runs each request in a child process, where GDAL can reach no other file or host.

    That restriction is global to a process, so here it would break pygeoapi's own providers.
    """

    def __init__(self, definition: dict[str, Any]) -> None:
        self.settings = Settings.model_validate(definition)
        description = describe(installed().find(self.settings.process), installed())
        offered = {
            "jobControlOptions": ["sync-execute", "async-execute"],
            "outputTransmission": ["value"],
        }
        super().__init__(definition, description | offered)
        self.supports_outputs = True

    def execute(self, data: Any, outputs: Any = None) -> tuple[str, dict[str, Any]]:
        """Return a results document with each output inline. pygeoapi shows clients any error."""
        if not (isinstance(data, dict) and isinstance(outputs, dict | list | None)):
            raise ProcessorExecuteError("give the inputs and the outputs under their names")
        wanted = [str(name) for name in outputs or ()]
        try:
            answer = self._run_child(
                ChildRequest(settings=self.settings, inputs=data, outputs=wanted)
            )
        except subprocess.TimeoutExpired:
            limit = f"{self.settings.max_job_minutes:g} minutes"
            raise ProcessorExecuteError(f"the job ran for over the limit of {limit}") from None
        except (subprocess.CalledProcessError, OSError) as error:
            # The error's own text may hold paths, which are not for clients.
            logger.error("%s failed: %s", self.settings.process, getattr(error, "stdout", error))
            raise ProcessorExecuteError("internal error; see the server's log") from None
        if answer.error:
            raise ProcessorExecuteError(answer.error)
        return JSON.media_type, answer.outputs

    def _run_child(self, request: ChildRequest) -> ChildAnswer:
        sweep(parent := Path(gettempdir()), SCRATCH)
        with temporary_folder(parent, SCRATCH) as folder:
            subprocess.run(
                [self.settings.python, "-P", "-m", f"{__name__}.child", folder],
                input=request.model_dump_json(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                env=os.environ | {"TMPDIR": str(folder)},
                timeout=60 * self.settings.max_job_minutes,
                check=True,
            )
            return ChildAnswer.model_validate_json((folder / ANSWER).read_bytes())
