"""Each server's dispatcher, which claims jobs for free workers and follows them to the end."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from distributed import Client

from overbank.core.errors import InputError, OverbankError
from overbank.engine.database.queue import Attempt, Claim, Queue
from overbank.engine.workers import cluster, logs
from overbank.engine.workers.deployment import Deployment
from overbank.engine.workers.supervisor import supervise
from overbank.engine.workers.tasks import CallTask, ClaimLostError

logger = logging.getLogger("overbank")

SECONDS_BETWEEN_CLAIMS, SECONDS_BETWEEN_RENEWALS = 0.25, 0.5


@dataclass
class Dispatcher:
    deployment: Deployment
    scheduler: str | None
    local_workers: int
    max_attempts: int
    max_minutes: float
    ended: Callable[[str, float], None]
    """Called with a job's id and the seconds taken, whenever an attempt on this server ends."""
    capacity: int = 0
    """The total number of the workers' threads, or 0 while there is no cluster."""
    attempts: dict[Claim, asyncio.Task[None]] = field(default_factory=dict)
    wake: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def queue(self) -> Queue:
        return Queue(self.deployment.sessions())

    async def run(self) -> None:
        """Dispatch jobs until cancelled, reconnecting if the scheduler or the database is lost."""
        while True:
            try:
                async with cluster.connected(self.scheduler, self.local_workers) as client:
                    await self._dispatch(client)
            except Exception as error:
                logger.warning("No connection to the workers: %r", error)
                await asyncio.sleep(2)

    async def _dispatch(self, client: Client) -> None:
        renewed = 0.0
        try:
            while client.status == "running":
                self.wake.clear()
                if due := time.monotonic() - renewed > SECONDS_BETWEEN_RENEWALS:
                    renewed = time.monotonic()
                    self.capacity = sum((await asyncio.wait_for(client.nthreads(), 30)).values())
                try:
                    if due and self.attempts:
                        await self._renew()
                    await self._claim(client)
                except Exception as error:
                    logger.warning("The job database cannot be used: %r", error)
                    await asyncio.sleep(1)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.wake.wait(), SECONDS_BETWEEN_CLAIMS)
        finally:
            self.capacity = 0
            for task in self.attempts.values():
                task.cancel()
            await asyncio.gather(*self.attempts.values(), return_exceptions=True)

    async def _claim(self, client: Client) -> None:
        if (free := self.capacity - len(self.attempts)) > 0:
            for attempt in await asyncio.to_thread(self.queue.claim, free):
                self.attempts[attempt.claim] = asyncio.create_task(
                    self._run_attempt(client, attempt)
                )

    async def _renew(self) -> None:
        attempts = dict(self.attempts)
        standing = await asyncio.to_thread(self.queue.renew, attempts)
        for claim, task in attempts.items():
            if claim not in standing:
                task.cancel()
            elif time.time() - (standing[claim] or time.time()) > 60 * self.max_minutes:
                cause = f"The job reached the time limit of {self.max_minutes:g} minutes."
                logger.warning("%s: %s", claim.job, cause)
                await asyncio.to_thread(self.queue.fail, claim, cause)

    async def _run_attempt(self, client: Client, attempt: Attempt) -> None:
        claim, start = attempt.claim, time.monotonic()
        logs.job.set(claim.job)
        try:
            outcome = await self._outcome(client, attempt)
            await asyncio.to_thread(self._record, attempt, outcome)
        except asyncio.CancelledError:
            # If the server is stopping, this requeues the job. If the job ended, it does nothing.
            waiting = "Waiting for a worker, after a restart"
            await asyncio.to_thread(self.queue.release, claim, attempt.number - 1, waiting)
        except Exception:
            logger.exception("The job's end could not be recorded, so it will run again")
        finally:
            del self.attempts[claim]
            self.ended(claim.job, time.monotonic() - start)
            self.wake.set()

    async def _outcome(self, client: Client, attempt: Attempt) -> str | Exception:
        """Run an attempt's calls, and return the result's key or the first failure."""
        claim, calls = attempt.claim, attempt.plan.calls
        if attempt.number > self.max_attempts:
            return OverbankError(self._gave_up("The server stopped"))
        logger.info("Attempt %d at %s, for %r", attempt.number, calls[-1].process, claim.owner)
        futures: list[Any] = []
        try:
            for number, call in enumerate(calls):
                task = CallTask(
                    self.deployment,
                    claim,
                    number,
                    call,
                    bool(self.scheduler),
                    attempt.plan.restores,
                )
                needed = {step: futures[step] for step in call.needs}
                key = f"{call.process}-{claim.job}-{claim.token}-{number}"
                futures.append(client.submit(supervise, task, needed, key=key))
            return await _first_failure_or_last(futures)
        except Exception as error:
            return error
        finally:
            for future in futures:
                future.release()

    def _record(self, attempt: Attempt, outcome: str | Exception) -> None:
        claim = attempt.claim
        if isinstance(outcome, str):
            self.queue.succeed(claim, outcome)
            logger.info("Successful")
        elif isinstance(outcome, ClaimLostError):
            logger.info("Stopped")
        elif isinstance(outcome, OverbankError):
            self.queue.fail(claim, str(outcome), getattr(outcome, "name", None))
            logger.log(
                logging.INFO if isinstance(outcome, InputError) else logging.WARNING,
                "Failed: %s",
                outcome,
            )
        else:
            logger.warning("Interrupted: %r", outcome)
            if attempt.number < self.max_attempts:
                self.queue.release(claim, attempt.number, "Waiting to run again: its worker died")
            else:
                cause = self._gave_up("The worker died") + " It may have run out of memory."
                self.queue.fail(claim, cause)

    def _gave_up(self, cause: str) -> str:
        return f"{cause} while running this job, on the last of {self.max_attempts} attempts."


async def _first_failure_or_last(futures: list[Any]) -> str | Exception:
    async def result(future: Any) -> str:
        if isinstance(outcome := await future.result(), Exception):
            raise outcome
        return str(outcome)

    waiting = [asyncio.create_task(result(future)) for future in futures]
    try:
        return (await asyncio.gather(*waiting))[-1]
    finally:
        for task in waiting:
            task.cancel()
