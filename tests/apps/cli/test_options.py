"""The options that all commands share, the reports, and the files that must survive."""

import json
import os
import resource
import unittest
from pathlib import Path

import numpy as np
from harness import EMULATED, Case, random_array, read_dumps

SMALL = ("hist", "--size", 100000, "--task-size", 1000)


class Usage(Case):
    def test_a_bad_value_is_refused_before_any_data_is_made(self):
        for option, values in {
            "--bins": [0, -1, 2**24 + 1, "1.5", "many", ""],
            "--policy": ["both"],
            "--alpha": [-0.1, 1.1, "nan", "0.5x"],
            "--threads": [0, -1, 10**6, 2**64],
            "--cpu-backend": ["omp"],
            "--device": ["gpu", "0,", "0,emulated", -1],
            "--launch": ["now"],
            "--blocks": [0, 2**32],
            "--block-threads": [0, 33, 2048],
            "--task-size": [0, -5],
            "--warmup": [-1],
            "--reps": [0],
            "--timeout": [0, "inf", "1e300"],
            "--dump-at": ["after-lunch", "after-both,"],
            "--memory": ["managed"],
            "--dtype": ["f16"],
            "--seed": [-1],
            "--log-level": ["loud"],
            "--stats": [""],
        }.items():
            for value in values:
                self.refused(option, "hist", "--size", 2**50, option, value)

    def test_options_that_do_not_go_together(self):
        self.refused("--alpha", "hist", "--alpha", 0.5, "--policy", "gpu")
        self.refused("--dump-at needs", "hist", "--dump-at", "after-launch")
        self.refused("not both", "hist", "--size", 4, "--rows", 2, "--cols", 2)
        self.refused("--cols", "hist", "--rows", 2)
        self.refused("--offset", "hist", "--offset", 2)
        self.refused("--range", "hist", "--range", 1)

    def test_sizes_past_memory_or_past_64_bits(self):
        self.refused("memory", "hist", "--size", 2**50)
        self.refused("overflow", "hist", "--rows", 2**40, "--cols", 2**40)
        self.refused("overflow", "hist", "--size", 2**62, "--dtype", "f64")

    def test_unknown_words(self):
        self.refused("unknown command 'histo'", "histo")
        self.refused("unknown option --bims", "hist", "--bims", 4)
        self.refused("study takes", "study", "hard")
        self.refused("unexpected argument", "info", "please")
        self.assertIn(b"Usage", self.yoke(status=2).stderr)

    def test_help(self):
        self.assertIn("matmul", self.text("--help"))
        self.assertRegex(self.text("pad", "-h"), "(?s)--fill.*--policy")
        self.assertRegex(self.text("--version"), r"yoke \d+\.\d+\.\d+")

    def test_common_options_go_anywhere_and_the_last_counts(self):
        report = self.report("--policy", "gpu", *SMALL, "--policy", "cpu")
        self.assertEqual(report["policy"], "cpu")

    def test_file_names_that_look_like_something_else(self):
        for name in ["[a,b]", "-x.npy", "hist"]:
            Path(self.save(np.arange(4))).rename(name)
            self.assertIn("sum = 6", self.text("reduce", "--op", "sum", "--", name))

    def test_m5ops_outside_the_simulator(self):
        self.refused("gem5|simulator", *SMALL, "--m5ops")


class Sharing(Case):
    def test_with_no_gpu_a_share_is_refused_and_the_rest_carry_on(self):
        for share in [("--policy", "gpu"), ("--alpha", 0.5), ("--memory", "device")]:
            self.refused("GPU", *SMALL, *share, "--device", "none")
        for policy in ["auto", "dynamic", "cpu"]:
            report = self.report(*SMALL, "--policy", policy)
            self.assertEqual(report["device"], "none")
            self.assertEqual(report["tasks"], {"total": 100, "cpu": 100, "gpu": 0})

    def test_alpha_is_the_share_of_the_cpu(self):
        report = self.report(*SMALL, "--alpha", 0.25, "--device", "emulated")
        self.assertEqual((report["policy"], report["device"]), ("static", "emulated"))
        self.assertEqual(report["tasks"], {"total": 100, "cpu": 25, "gpu": 75})

    def test_tuning_reaches_the_run(self):
        flags = "--threads", 3, "--blocks", 5, "--launch", "resident", "--cpu-backend", "threads"
        report = self.report("hist", *EMULATED, *flags)
        self.assertEqual(report["cpu_workers"], 3)
        self.assertEqual(
            [(gpu["blocks"], gpu["launch"]) for gpu in report["gpus"]], [(5, "resident")]
        )

    def test_the_link_carries_the_gpus_share(self):
        job = "hist", "--size", 1000, "--task-size", 100, "--device", "emulated", "--alpha", 0.3
        link = self.report(*job, "--gpu-memory", 0)["link"]
        self.assertEqual(link, {"to_gpu": 700, "from_gpu": 0})

    def test_explain_gives_the_choice_and_its_estimates(self):
        job = "hist", "--size", 1000, "--device", "emulated"
        self.assertNotIn("decision", self.report(*job))
        decision = self.report(*job, "--explain")["decision"]
        self.assertEqual(decision["choice"], "cpu")
        self.assertEqual(list(decision["forecasts"]), ["cpu", "both", "gpu"])
        cpu, *others = (forecast["seconds"] for forecast in decision["forecasts"].values())
        self.assertLess(cpu, min(others))
        self.assertGreater(decision["costs"]["cpu_task"], 0)
        warm = self.report(*job, "--explain", "--warmup", 2)["decision"]
        self.assertTrue(warm["forecasts"]["cpu"]["measured"])
        given = self.report(*job, "--explain", "--policy", "gpu")["decision"]
        self.assertEqual((given["choice"], given["forecasts"]), ("gpu", {}))
        self.assertRegex(self.text(*job, "--explain"), r"chose cpu: .*\n.* expected of cpu, from")

    def test_only_the_last_value_of_an_option_counts(self):
        self.assertEqual(self.report(*SMALL, "--policy", "bad", "--policy", "cpu")["policy"], "cpu")
        self.refused("--policy.*bad", *SMALL, "--policy", "cpu", "--policy", "bad")
        self.refused("--range.*needs a value", "hist", "--range", 0, 1, "--range", 0, "")

    def test_explain_is_refused_where_there_is_no_one_run(self):
        self.refused("--explain", "check", "hist", "--explain")
        self.refused("--explain", "study", "alpha", "--explain")

    def test_several_devices(self):
        # A device that finds no task left never joins, so the job must outlast a thread's start.
        job = "hist", "--size", 1000000, "--task-size", 1
        report = self.report(*job, "--policy", "gpu", "--device", "emulated,emulated", "--verify")
        self.assertEqual(len(report["gpus"]), 2)
        self.assertEqual(sum(gpu["tasks"] for gpu in report["gpus"]), report["tasks"]["total"])

    def test_memory_is_pinned_only_for_a_gpu_share(self):
        self.assertEqual(self.report(*SMALL, "--device", "emulated")["memory"], "pageable")
        self.assertEqual(self.report(*SMALL, *EMULATED)["memory"], "pinned")
        self.assertEqual(
            self.report(*SMALL, *EMULATED, "--memory", "pageable")["memory"], "pageable"
        )

    def test_a_small_one_shot_run_never_looks_for_the_driver(self):
        tracing = {**self.environment(), "LD_DEBUG": "libs"}
        name = self.save(random_array(100000, "f4"))
        self.assertNotIn(b"libcuda.so", self.yoke("hist", name, env=tracing).stderr)
        looked = b"libcuda.so" in self.yoke("info", env=tracing).stderr
        self.assertEqual(looked, self.report("info")["built_with_cuda"])

    def test_seeded_data_depends_on_the_seed_alone(self):
        command = "pad", "--pad", 0, "--size", 200001, "--dtype", "u8"
        first = self.written(*command, "--threads", 1)
        self.assert_same(self.written(*command, "--threads", 5), first)
        self.assertGreater(np.mean(self.written(*command, "--seed", 1) != first), 0.99)
        self.assertGreater(np.bincount(first, minlength=256).min(), 600)


class Reports(Case):
    def test_for_a_person(self):
        name = self.save(np.array([0, 0, 0, 0, 2, 9], "u1"))
        text = self.text("hist", name, "--bins", 3, "--range", 0, 3, "--verify")
        self.assertIn(f"0 .. 1  4 {'#' * 40}\n1 .. 2  0\n2 .. 3  1 {'#' * 10}\n", text)
        self.assertRegex(text, r"(?s)in.npy.*1 above.*CPU +100\.0%.*GB/s.*matches the reference")

    def test_emulated_is_named(self):
        self.assertIn("emulated", self.text(*SMALL, *EMULATED))
        self.assertIn("emulated", self.text("info", "--device", "emulated"))

    def test_info(self):
        report = self.report("info", "--threads", 3, "--device", "none")
        self.assertEqual((report["cpu"]["threads"], report["gpus"]), (3, []))
        self.assertTrue(report["why_no_gpu"])

    def test_the_pass_that_finds_the_range_is_reported_apart(self):
        floats = *SMALL, "--dtype", "f32"
        self.assertGreater(
            self.report(*floats, "--stats", "stats.txt")["result"]["extent_seconds"], 0
        )
        self.assertEqual(len(read_dumps("stats.txt")), 1)
        self.assertNotIn("extent_seconds", self.report(*floats, "--range", 0, 1)["result"])

    def test_seconds_is_the_median(self):
        report = self.report(*SMALL, "--reps", 2)
        self.assertEqual(report["seconds"], (report["min_seconds"] + report["max_seconds"]) / 2)

    def test_names_stay_text_in_json(self):
        name = b'a"\\\n\xff\xc3\xa9.npy'
        os.rename(self.save(np.arange(3)), name)
        self.assertIn('a"\\\n\ufffd\xe9.npy', self.report("hist", name)["inputs"][0])

    def test_logs_go_to_stderr(self):
        run = self.yoke(*SMALL, *EMULATED, "--json", "-v")
        self.assertEqual(json.loads(run.stdout)["workload"], "hist")
        self.assertIn(b"yoke: debug", run.stderr)
        self.assertEqual(self.yoke(*SMALL).stderr, b"")

    def test_stats_and_trace_agree_with_the_run(self):
        Path("stats.txt").write_text("stale 1\n")
        flags = "--warmup", 2, "--reps", 3, "--stats", "stats.txt", "--trace", "trace.json"
        self.report(*SMALL, "--device", "emulated", "--alpha", 0.25, *flags, "--nvtx")
        rows = "yoke.tasks::cpu", "yoke.tasks::gpu", "yoke.roi.complete"
        dumps = [[dump[row] for row in rows] for dump in read_dumps("stats.txt")]
        self.assertEqual(dumps, [[25, 75, 1]] * 3)
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        self.assertEqual(sum(event["name"] == "after-both" for event in events), 3)

    def test_stats_as_json_lines(self):
        self.report(*SMALL, "--reps", 2, "--stats", "stats.jsonl")
        lines = Path("stats.jsonl").read_text().splitlines()
        self.assertEqual([json.loads(line)["repetition"] for line in lines], [0, 1])

    def test_dumps_come_in_the_order_of_the_placements(self):
        for joins in [["after-cpu-join", "after-gpu-sync"], ["after-gpu-sync", "after-cpu-join"]]:
            points = ["after-launch", *joins, "after-both"]
            self.report(*SMALL, *EMULATED, "--stats", "s.jsonl", "--dump-at", ",".join(points))
            lines = Path("s.jsonl").read_text().splitlines()
            self.assertEqual([json.loads(line)["sync_point"] for line in lines], points)


class Outputs(Case):
    def test_an_input_changes_only_if_o_names_it(self):
        name = self.save(np.ones((2, 2), "u1"))
        before = Path(name).read_bytes()
        Path("link").symlink_to(name)
        self.yoke("pad", name, "--pad", 1)
        self.refused("overwrite the input", "hist", name, "--stats", "link")
        self.refused("overwrite the input", "hist", name, "--trace", f"./{name}")
        self.assertEqual(Path(name).read_bytes(), before)
        self.yoke("pad", name, "--pad", 1, "--reps", 2, "--verify", "-o", name)
        self.assertEqual(np.load(name).tolist(), [[1, 1, 0]] * 2)

    def test_outputs_that_cannot_be_written_are_refused_first(self):
        huge = "hist", "--size", 2**50
        self.refused("both write", *huge, "--stats", "x", "--trace", "./x")
        self.refused("both write", *huge, "--json", "-o", "/dev/stdout")
        self.refused("absent", *huge, "-o", "absent/out.npy")
        self.refused("absent", *huge, "--stats", "absent/stats.txt")
        self.refused("jpg", *huge, "-o", "out.jpg")

    def test_a_result_on_stdout_is_alone_there(self):
        run = self.yoke(*SMALL, "-o", "/dev/stdout")
        self.yoke(*SMALL, "-o", "out.npy")
        self.assertEqual(run.stdout, Path("out.npy").read_bytes())

    def test_a_failed_write_leaves_the_old_file_whole(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        Path("out.npy").write_text("old")
        self.fails("out.npy", "pad", "--rows", 9, "--pad", 1, "-o", "out.npy", preexec_fn=limit)
        self.assertEqual(Path("out.npy").read_text(), "old")

    def test_a_full_stdout_is_a_failure(self):
        with Path("/dev/full").open("wb") as full:
            self.fails("stdout", *SMALL, stdout=full)


if __name__ == "__main__":
    unittest.main()
