"""Commands in a process that is short of something: streams, disk, memory, threads or time."""

import os
import resource
import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np
from harness import Case, command_line, random_array

MIB = 2**20
SERIAL_OPENBLAS = next(Path("/usr/lib").glob("*/openblas-serial"), None)


def limited(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def peak_of(*args):
    with subprocess.Popen(command_line(args), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, args
    return usage.ru_maxrss * 1024


class Outputs(Case):
    def test_no_file_takes_the_place_of_a_closed_stream(self):
        command = ("pad", "in.npy", "--pad", 1, "-o", "in.npy", "--stats", "s.txt", "-v")
        for closed, status in ([2], 0), ([0, 2], 0), ([1], 1), ([0, 1, 2], 1):
            self.save(np.ones((2, 2)))
            self.yoke(
                *command,
                "--dump-at",
                "after-launch",
                status=status,
                preexec_fn=lambda closed=closed: [os.close(number) for number in closed],
            )
            self.assertEqual(np.load("in.npy").tolist(), [[1, 1, 0]] * 2)
            self.assertNotIn("yoke:", Path("s.txt").read_text("utf-8"))

    def test_one_output_that_fails_leaves_all_the_old_ones(self):
        names = {"-o": "out.npy", "--stats": "stats.txt", "--trace": "trace.json"}
        for command in (
            ("pad", "--rows", 9, "--cols", 9, "--pad", 1),
            ("chai", "pad", "-a", 1, "-g", 0, "-r", 1),
        ):
            for failing in names:
                for name in names.values():
                    Path(name).write_text("old", "utf-8")
                words = [word for pair in {**names, failing: "/dev/full"}.items() for word in pair]
                self.fails("No space left", *command, *words)
                self.assertEqual(
                    {Path(name).read_text("utf-8") for name in names.values()}, {"old"}
                )

    def test_json_takes_no_memory_for_each_bin(self):
        command = ("hist", "--size", 1000, "--device", "none", "--threads", 1, "--bins", 2**21)
        self.assertLess(peak_of(*command, "--json"), peak_of(*command) + 8 * MIB)
        result = self.report(*command[:-1], 10_000)["result"]
        self.assertEqual((sum(result["counts"]), len(result["edges"])), (1000, 10_001))

    def test_repetitions_take_no_memory_to_speak_of(self):
        command = ("hist", "--size", 1000, "--device", "emulated", "--policy", "dynamic", "--reps")
        self.assertLess(peak_of(*command, 20_000), peak_of(*command, 100) + 8 * MIB)


class Limits(Case):
    def assert_product(self, **options):
        a, b = random_array((1024, 64), "f8"), random_array((64, 64), "f8")
        command = ("matmul", self.save(a, "a.npy"), self.save(b, "b.npy"), "--device", "none")
        self.yoke(*command, "--task-size", 64, "--reps", 200, "--verify", "-o", "c.npy", **options)
        np.testing.assert_allclose(np.load("c.npy"), a @ b, atol=1e-10)

    def test_a_float_product_under_a_memory_limit(self):
        for kind in resource.RLIMIT_AS, resource.RLIMIT_DATA:
            self.assert_product(**limited(kind, 200 * MIB + os.cpu_count() * 16 * MIB))

    @unittest.skipUnless(SERIAL_OPENBLAS, "libopenblas0-serial is not installed")
    def test_a_float_product_beside_an_openblas_with_no_locks(self):
        self.assert_product(env={**self.environment(), "LD_LIBRARY_PATH": str(SERIAL_OPENBLAS)})

    def test_a_thread_that_cannot_start_is_named_as_the_cause(self):
        # Each thread's stack is then a GiB, so the limit leaves room for none, or for the first.
        def stacks_within(amount):
            def prepare():
                resource.setrlimit(resource.RLIMIT_STACK, (1024 * MIB, 1024 * MIB))
                resource.setrlimit(resource.RLIMIT_AS, (amount * MIB, amount * MIB))

            return {"preexec_fn": prepare}

        command = ("hist", "--size", 2**22, "--threads", 2, "--device")
        runs = [
            (800, "none"),
            (1800, "none", "--cpu-backend", "threads"),
            (1800, "emulated", "--policy", "gpu"),
        ]
        if len(os.sched_getaffinity(0)) > 1:
            runs.append((1800, "none"))
        for amount, *more in runs:
            self.fails("cannot start a thread.*ulimit", *command, *more, **stacks_within(amount))

    def test_a_timeout_covers_the_first_pass_over_a_streamed_table(self):
        # The fault at the end is not reached.
        Path("long.csv").write_text("1.5,2\n" * 2_000_000 + "x,y\n", "utf-8")
        self.fails("timeout", "hist", "long.csv", "--stream", "--timeout", 1e-4)


@unittest.skipUnless(shutil.which("nvcc"), "there is no CUDA Toolkit")
class Cards(Case):
    def test_the_build_adds_machine_code_for_the_cards_that_are_there(self):
        Path("nvidia-smi").write_text(
            "#!/bin/sh\nprintf '8.6\\n6.1\\n9.0\\n8.6\\n99.0\\n'\n", "utf-8"
        )
        Path("nvidia-smi").chmod(0o755)
        module = Path(__file__).resolve().parents[3] / "cmake/YokeCards.cmake"
        script = f'include("{module}")\nyoke_architectures(list nvcc)\nmessage("${{list}}")\n'
        Path("ask.cmake").write_text(script, "utf-8")
        path = {**os.environ, "PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
        run = subprocess.run(
            ["cmake", "-P", "ask.cmake"], env=path, capture_output=True, check=True
        )
        self.assertEqual(run.stderr, b"75-virtual;90-real;86-real\n")


if __name__ == "__main__":
    unittest.main()
