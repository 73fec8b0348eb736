"""Times one call: yoke and its peers, on ever more of the data, until the slow peers are known."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from .answers import Answer, of_period
from .calls import Call
from .data import Arrays, apply, arrays, for_each_weights, periods
from .libraries import Numpy
from .peers import Peer, peers_of

# Libraries give back their GPU memory after a call of more elements than this.
LARGE = 1 << 26


class WrongResult(Exception):
    pass


@dataclass
class Outcome:
    """Times are in seconds. `failure` says why yoke has none."""

    call: Call
    first: float = math.nan
    ours: float = math.nan
    choice: str = ""
    failure: str = ""
    peers: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def best(self) -> float:
        return min(self.peers.values(), default=math.inf)


def reason(error: Exception) -> str:
    words = " ".join(str(error).replace("|", "/").split())[:120]
    return words if isinstance(error, WrongResult) else f"{type(error).__name__}: {words}"


def settle() -> None:
    """OpenMP's and OpenBLAS's threads spin after a call, on cores that the next runner needs."""
    deadline = time.monotonic() + 0.3
    while time.monotonic() < deadline:
        used = time.process_time()
        time.sleep(0.002)
        if time.process_time() - used < 0.0005:
            return


def is_far_behind(seconds: float, earlier: float, best: float) -> bool:
    """Judges by the time that was added since a smaller size, so that a fixed cost is forgiven."""
    margin = min(3 * best + 0.003, 1.5 * best + 0.03)
    return seconds - earlier > margin or seconds > 10 * best + 0.1


class Heat:
    """A call at one size."""

    def __init__(self, call: Call, period: Arrays, small: Any, libraries: dict[str, Numpy]) -> None:
        self.call, self.answer = call, Answer(call, small)
        self.home = libraries["numpy" if call.place == "host" else call.place]
        self.given = arrays(call, period, self.home)
        self.gpus = [each for each in libraries.values() if each.on_gpu]

    def bound(self, peer: Peer) -> Callable[[], Any]:
        """Another library on the GPU sees the same memory."""
        if self.call.place == "host" or peer.library is self.home:
            return partial(peer.run, self.given)
        seen = {name: peer.library.xp.from_dlpack(each) for name, each in self.given.items()}
        return partial(peer.run, seen)

    def timed(self, run: Callable[[], Any]) -> tuple[float, Any]:
        wait = self.gpus[-1].wait if self.call.ends_on_gpu else None
        start = time.perf_counter()
        result = run()
        if wait:
            wait()
        return time.perf_counter() - start, result

    def checked(self, run: Callable[[], Any], is_peer: bool) -> float:
        settle()
        seconds, result = self.timed(run)
        self.check(result, is_peer)
        return seconds

    def check(self, result: Any, is_peer: bool) -> None:
        gpu = self.gpus[0] if self.call.ends_on_gpu else None
        if not self.answer.is_met_by(result, gpu, is_peer):
            raise WrongResult("wrong result")

    def steady(self, run: Callable[[], Any], is_peer: bool) -> float:
        """The median of the later half of some calls. The earlier half are warm-ups."""
        times: list[float] = []
        while len(times) < 60 and sum(times) < (0.006 if len(times) >= 5 else 0.08):
            result = None  # The last one is freed outside of the time.
            seconds, result = self.timed(run)
            times.append(seconds)
        if not is_peer:  # yoke may have chosen another side since its first call.
            self.check(result, is_peer)
        return statistics.median(times[len(times) // 2 :])

    def release(self) -> None:
        if self.call.size > LARGE:
            for each in self.gpus:
                each.release()


class Race:
    def __init__(self, yoke: Any, call: Call, libraries: dict[str, Numpy], only: str = "") -> None:
        self.yoke, self.libraries, self.outcome = yoke, libraries, Outcome(call)
        self.running = [each for each in peers_of(call, libraries) if only in each.name]
        self.behind: list[Peer] = []

    def run(self, longest: float) -> Outcome:
        """The call is cut to the size at which yoke or its best peer would take `longest`."""
        outcome, call = self.outcome, self.outcome.call
        period = periods(call)
        small = for_each_weights(partial(of_period, call), period)
        repeats, most, pace = 1, call.repeats, 0.0
        while True:
            outcome.call = replace(call, repeats=repeats)
            self.run_heat(Heat(outcome.call, period, small, self.libraries), repeats == most)
            if repeats == most or outcome.failure:
                break
            # Fixed costs can only overstate this, so it is trusted just for the next step.
            pace = max(outcome.first, outcome.best if outcome.peers else 0) / repeats
            following = 4 * repeats if 16 * repeats <= most else most
            if repeats > 1 and pace * following > longest:
                following = most = min(max(int(longest / pace), repeats), most)
            repeats = following
        if most < call.repeats:
            outcome.notes.append(f"cut from {call.size:,} elements")
        return outcome

    def run_heat(self, heat: Heat, is_final: bool) -> None:
        outcome = self.outcome
        ours = partial(apply, self.yoke, heat.call, heat.given)
        try:
            outcome.first = heat.checked(ours, is_peer=False)
            if is_final:
                outcome.ours = heat.steady(ours, is_peer=False)
                report = self.yoke.last_report()
                outcome.choice = report.choice if report else ""
            elif outcome.first > 0.02 and heat.call.repeats > 1:
                outcome.first = min(outcome.first, heat.timed(ours)[0])  # It may have started CUDA.
        except Exception as error:
            outcome.failure, outcome.peers = reason(error), {}
            return
        earlier, outcome.peers = outcome.peers, {}
        waiting = sorted(self.running, key=lambda peer: earlier.get(peer.name, 0))
        self.running = []
        # One that fell behind comes back if all that were ahead of it have failed.
        while waiting or (self.behind and not self.running):
            peer = waiting.pop(0) if waiting else self.behind.pop()
            try:
                self.run_peer(heat, peer, earlier.get(peer.name), is_final)
            except Exception as error:
                outcome.notes.append(f"{peer.name}: {reason(error)}")
            heat.release()

    def run_peer(self, heat: Heat, peer: Peer, earlier: float | None, is_final: bool) -> None:
        run, best = heat.bound(peer), self.outcome.best
        seconds = heat.checked(run, is_peer=True)

        def is_out() -> bool:
            return is_far_behind(seconds, 0 if is_final else earlier or seconds, best)

        # A first call may have compiled a kernel, allocated memory or been interrupted.
        if is_out() and (peer.library.on_gpu or seconds < 0.03):
            seconds = min(seconds, heat.timed(run)[0])
        if is_out():
            self.behind.append(peer)
            return
        self.outcome.peers[peer.name] = heat.steady(run, is_peer=True) if is_final else seconds
        self.running.append(peer)
