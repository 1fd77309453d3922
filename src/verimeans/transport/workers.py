"""Simulated parties in worker processes, so that their cryptography uses more than one core.

Rows stay in the calling process: a party in a worker asks back for each contribution. Workers are
kept for the next run, since their tables of bases take time to build, and end with their parent.
Only this process and its own children speak on the pipes. A frame crosses them as plain bytes.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from select import select
from typing import IO, Any, cast

from verimeans.contracts import Contribution, Query, Schedule, Shape
from verimeans.protocol import Event, Party, ProtocolAborted, Terms
from verimeans.protocol.terms import CODE_BASED
from verimeans.transport.local import Stats
from zkp import SigningKey
from zkp.identification import CodeKey

_IDLE: defaultdict[int, list["Worker"]] = defaultdict(list)
"""By process id, since a forked child must leave its parent's workers alone."""
_CAN_POLL = os.name == "posix"


def _write(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _read(pipe: IO[bytes]) -> Any:
    return pickle.load(pipe)  # noqa: S301


class Worker:
    """A child process that runs `serve`."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-Pc", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            start_new_session=True,
        )
        self._to, self._from = cast(IO[bytes], self._process.stdin), self._process.stdout
        self._lock = threading.Lock()
        self._failure: BaseException | None = None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, request: object, answer: Callable[..., object] | None = None) -> Any:
        """The reply to a request. `answer` serves whatever the worker asks on the way."""
        with self._lock:
            if self._failure:
                raise self._failure
            try:
                _write(self._to, request)
                while (reply := _read(cast(IO[bytes], self._from)))[0] == "ask" and answer:
                    _write(self._to, answer(*reply[1]))
            except (EOFError, BrokenPipeError):
                raise RuntimeError("a worker process of the simulation has died") from None
            except BaseException as error:
                self._failure = error  # the worker still awaits an answer, so is of no more use
                raise
        if reply[0] == "error":
            raise reply[1]
        return reply[1]

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass


@atexit.register
def _close_idle() -> None:
    for worker in _IDLE.pop(os.getpid(), []):
        worker.close()


@contextmanager
def borrowed(count: int) -> Iterator[list[Worker]]:
    """Workers for one run. If it ends in an error they are killed, and otherwise kept."""
    idle, workers = _IDLE[os.getpid()], list[Worker]()
    try:
        with suppress(IndexError):
            while len(workers) < count:
                worker = idle.pop()
                workers += [worker] if worker.alive else []
        workers += [Worker() for _ in range(count - len(workers))]
        yield workers
        for worker in workers:
            worker.call((0, "forget", ()))
    except BaseException:
        for worker in workers:
            worker.close()
        raise
    idle += workers


class RemoteParty:
    """Stands in for a `Party` that lives in a worker, with its own copy of the schedule."""

    def __init__(
        self,
        worker: Worker,
        stats: Stats,
        terms: Terms,
        key: SigningKey,
        schedule: Schedule,
        contribution: Contribution,
        *,
        code_key: CodeKey | None,
    ) -> None:
        self.number = 1 + [signer.key for signer in terms.signers].index(key.public)
        self.done = False
        self.fault: ProtocolAborted | None = None
        self.position: tuple[int, Sequence[int]] = (0, ())
        self._worker, self._stats, self._contribution = worker, stats, contribution
        self._seat = terms, key.export(), schedule, code_key.export() if code_key else None

    def start(self) -> list[Event]:
        return self._call("start", *self._seat)

    def receive_all(self, mail: Sequence[tuple[int, bytes]]) -> list[Event]:
        return self._call("receive_all", mail)

    def timeout(self) -> list[Event]:
        return self._call("timeout")

    def _call(self, method: str, *arguments: object) -> list[Event]:
        reply = self._worker.call((self.number, method, arguments), self._answer)
        events, self.done, self.fault, self.position, seconds = reply
        self._stats.protocol_seconds += seconds
        return cast(list[Event], events)

    def _answer(self, new_shape: Shape | None, public: object) -> Sequence[int]:
        if new_shape:
            self._shape = new_shape
        return self._contribution(Query(self._shape, public))


class _Host:
    """A worker's own side: its parties, and the pipes to the parent."""

    def __init__(self) -> None:
        self._parties: dict[int, Party] = {}
        self._shapes: dict[int, Shape] = {}
        self._seconds: defaultdict[int, float] = defaultdict(float)
        self._clock = time.thread_time()

    def serve(self) -> None:
        request = _read(sys.stdin.buffer)
        while True:
            try:
                reply = "done", self._act(*request)
            except (ValueError, MemoryError) as error:
                reply = "error", error
            request = self._exchange(reply)

    def _act(self, number: int, method: str, arguments: Any) -> object:
        if method == "forget":
            self._parties, self._shapes = {}, {}
            self._seconds.clear()
            return None
        if method == "start":
            terms, secret, schedule, code_secret = arguments
            code_key = CODE_BASED.keygen(code_secret) if code_secret else None
            key, asking, arguments = SigningKey(secret), partial(self._ask, number), ()
            self._parties[number] = Party(terms, key, schedule, asking, code_key=code_key)
        party = self._parties[number]
        events = getattr(party, method)(*arguments)
        self._charge(number)
        return events, party.done, party.fault, party.position, self._seconds.pop(number)

    def _ask(self, number: int, query: Query) -> Sequence[int]:
        """A contribution, worked out in the parent. A shape is large, so it is sent once."""
        new_shape = None if query.shape is self._shapes.get(number) else query.shape
        self._shapes[number] = query.shape
        self._charge(number)
        return cast(Sequence[int], self._exchange(("ask", (new_shape, query.public))))

    def _exchange(self, message: object) -> Any:
        """Write to the parent, and let the parties prepare until it writes back."""
        _write(sys.stdout.buffer, message)
        for number, party in self._parties.items():
            while _CAN_POLL and not select([sys.stdin], [], [], 0)[0] and party.prepare():
                self._charge(number)
        return _read(sys.stdin.buffer)

    def _charge(self, number: int) -> None:
        """Count the CPU time since the last call as this party's."""
        before, self._clock = self._clock, time.thread_time()
        self._seconds[number] += self._clock - before


def serve() -> None:
    """A worker's whole life: act for its parties until the parent closes the pipe."""
    with suppress(EOFError, BrokenPipeError):
        _Host().serve()
