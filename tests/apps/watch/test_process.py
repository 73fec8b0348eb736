"""A watched program meets the signals, files and symbols that it would meet alone."""

import contextlib
import os
import platform
import signal
import subprocess
import unittest

from harness import YOKE, Case
from watching import built, line_of, watch

PROGRAM = built("watched_process")
WATCH = [YOKE, "watch", "--"]
# These are queued, so one that came twice would be counted twice.
QUEUED = signal.SIGRTMIN


class Process(Case):
    def start(self, *command, **settings):
        """Runs it in a process group of its own, which ends with the test."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(command, start_new_session=True, **pipes, **settings)

        def end():
            with process, contextlib.suppress(ProcessLookupError):
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)

        self.addCleanup(end)
        return process

    def signals_got(self, program, send):
        process = self.start(*WATCH, PROGRAM, program)
        process.stdout.readline()
        send(process.pid)
        process.send_signal(signal.SIGRTMAX)
        return sorted(map(int, process.communicate(timeout=60)[0].split()))

    def test_a_signal_for_the_group_comes_once(self):
        def send(group):
            os.killpg(group, signal.SIGTERM)
            os.killpg(group, QUEUED)

        for program in ("signals", "signals_in_own_group"):
            self.assertEqual(self.signals_got(program, send), [signal.SIGTERM, QUEUED], program)

    def test_any_signal_for_yoke_alone_is_passed_on(self):
        numbers = [signal.SIGPIPE, signal.SIGALRM, signal.SIGTSTP, signal.SIGWINCH, QUEUED, QUEUED]
        got = self.signals_got("signals", lambda pid: [os.kill(pid, each) for each in numbers])
        self.assertEqual(got, sorted(numbers))

    def test_the_findings_still_come_after_a_fatal_signal(self):
        process = self.start(*WATCH, "sh", "-c", "echo; exec sleep 600")
        process.stdout.readline()
        process.terminate()
        self.assertIn(b"was killed: Terminated", process.communicate(timeout=60)[1])
        self.assertEqual(process.returncode, 128 + signal.SIGTERM)

    def test_ctrl_c_kills_yoke_as_it_did_the_program(self):
        process = self.start("env", "--default-signal", *WATCH, "sh", "-c", "echo; exec sleep 600")
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        self.assertIn(b"was killed: Interrupt", process.communicate(timeout=60)[1])
        self.assertEqual(process.returncode, -signal.SIGINT)

    def test_yoke_stops_with_the_program_and_either_can_be_continued(self):
        for own_id in (True, False):
            process = self.start(*WATCH, "sh", "-c", "echo $$; kill -STOP $$; exit 5")
            program = int(process.stdout.readline())
            self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]))
            os.kill(program if own_id else process.pid, signal.SIGCONT)
            self.assertEqual(process.wait(timeout=60), 5)

    def test_killing_yoke_kills_the_program(self):
        process = self.start(*WATCH, PROGRAM, "signals")
        process.stdout.readline()
        process.kill()
        self.assertIn(b"was killed: Killed", process.communicate(timeout=60)[1])

    def test_a_file_that_the_program_closes_is_closed(self):
        reader, writer = os.pipe()
        script = f"exec >&- {writer}>&-; read line"
        process = self.start(*WATCH, "bash", "-c", script, pass_fds=[writer])
        os.close(writer)
        with open(reader, "rb") as other:
            self.assertEqual((process.stdout.read(), other.read()), (b"", b""))
        self.assertIsNone(process.poll())

    def test_it_inherits_no_descriptor_limit_or_signal_setting(self):
        # The signals past 28 include two that the C library keeps for itself.
        signals = "sed -nE 's/^Sig(Blk|Ign).*(.{7})$/\\2/p' /proc/self/status"
        script = f"ls /proc/self/fd; ulimit -n; exec {signals}"
        alone = subprocess.run(["sh", "-c", script], capture_output=True, check=True)
        options = ["--stats", "stats.txt", "--trace", "trace.json"]
        self.assertEqual(watch("sh", "-c", script, options=options)["run"].stdout, alone.stdout)

    def test_a_stopped_child_does_not_hold_up_its_parent(self):
        site = watch(PROGRAM, "pauses_child")["at"]
        self.assertEqual(site[line_of("watched_process.cpp", "it is stopped")]["calls"], 100)

    def test_a_weak_symbol_is_null_unless_a_library_has_it(self):
        self.assertEqual(watch(PROGRAM, "weak_symbols")["run"].stdout, b"0 0 1\n")

    @unittest.skipUnless(platform.machine() == "x86_64", "only x86-64's m5ops are trapped")
    def test_instructions_are_still_marks_after_the_programs_own_sigill(self):
        report = watch(PROGRAM, "own_sigill")
        self.assertEqual(report["run"].stdout.split(), [b"%d" % signal.SIGILL, b"0"])
        self.assertEqual(list(report["at"]), [line_of("watched_process.cpp", "the instruction")])
        self.assertEqual(report["exit"], 128 + signal.SIGILL)


if __name__ == "__main__":
    unittest.main()
