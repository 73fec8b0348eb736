"""Chai's other eleven benchmarks: their results, and none of the original's faults."""

import heapq
import json
import math
import unittest
from pathlib import Path

import numpy as np
from harness import Case, read_dumps

# Flags that keep each benchmark's seeded job small.
SMALL = {
    "bfs": ("--edges", 5000),
    "sssp": ("--edges", 5000),
    "bs": ("-n", 70),
    "cedd": (),
    "cedt": (),
    "rscd": ("-m", 50),
    "rsct": ("-m", 1100),
    "sc": ("-n", 50000),
    "tq": ("-s", 700),
    "tqh": ("-s", 21, "-q", 8, "-m", 50, "-n", 31),
    "trns": ("-m", 30, "-n", 1000),
}
ONCE = "-w", 0, "-r", 2


def write(name, rows, separator=" "):
    Path(name).write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return name


def graph_file(nodes, edges, source=0):
    """`edges` are (from, to, weight)."""
    counts = np.bincount([edge[0] for edge in edges], minlength=nodes).astype(int)
    starts = zip(np.cumsum(counts) - counts, counts, strict=True)
    return write("g.dat", [(nodes, len(edges), source), *starts, *(e[1:] for e in sorted(edges))])


def dijkstra(nodes, edges, unreached):
    leaving = [[] for _ in range(nodes)]
    for start, end, weight in edges:
        leaving[start].append((weight, end))
    found, heap = {}, [(0, 0)]
    while heap:
        distance, node = heapq.heappop(heap)
        if node not in found:
            found[node] = distance
            for weight, end in leaving[node]:
                heapq.heappush(heap, (distance + weight, end))
    return [found.get(node, unreached) for node in range(nodes)]


def known_frame():
    r, c = np.indices((64, 64))
    return (r * r + 3 * c * c + r * c) // 16 % 256


def frame_file(name, frame):
    return write(name, [frame.shape[:1], frame.shape[1:], *frame])


def known_vectors():
    j = np.arange(1000)
    x, y = 37 * j % 640, 91 * j % 480
    return [(1000,), *zip(x, y, x + x // 32 + j % 5, y + y // 32 - x // 64, strict=True)]


class Results(Case):
    device = "-d", "emulated"
    ways = (), ("--policy", "cpu"), ("--policy", "gpu"), ("--policy", "dynamic")

    def each_way(self, name, *flags):
        """The result, which must be the same each way."""
        results = []
        for way in self.ways:
            run = self.yoke("chai", name, *ONCE, *self.device, *way, *flags, "-o", "out.npy")
            self.assertTrue(run.stdout.endswith(b"Test Passed\n"))
            results.append(np.load("out.npy"))
            self.assert_same(results[-1], results[0])
        return results[0]

    def test_searches_with_loops_parallel_edges_a_wide_frontier_and_an_island(self):
        random = np.random.default_rng(1)
        edges = [(0, 0, 1), (0, 1, 9), (0, 1, 2), *((1, n, 50) for n in range(2, 2500))]
        edges += [tuple(e) for e in random.integers(0, [4000, 4000, 40], (12000, 3))]
        name = graph_file(4001, edges)
        hops = dijkstra(4001, [(a, b, 1) for a, b, _ in edges], -2147483647)
        self.assertEqual(self.each_way("bfs", "-f", name).tolist(), hops)
        self.assertEqual(
            self.each_way("sssp", "-f", name).tolist(), dijkstra(4001, edges, 2147483647)
        )

    def test_negative_weights_and_distances_past_32_bits(self):
        edges = [(0, 1, 5), (0, 2, 9), (2, 1, -7), (1, 3, 2**31 - 1), (3, 4, 2**31 - 1)]
        got = self.each_way("sssp", "-f", graph_file(5, edges))
        self.assertEqual(got.tolist(), [0, 2, 9, 2**31 + 1, 2**32])

    def test_bezier(self):
        points = np.random.default_rng(1).uniform(-1, 1, (16, 3))
        name = write("c.txt", points, ",")
        m, u = 5, np.linspace(0, 1, 37)
        basis = np.array([math.comb(m, k) * u**k * (1 - u) ** (m - k) for k in range(m + 1)])
        want = np.einsum("kp,lq,klc->pqc", basis, basis, np.resize(points, (m + 1, m + 1, 3)))
        got = self.each_way("bs", "-f", name, "-m", m, "-n", 37, "-i", 7)
        np.testing.assert_allclose(got, want, atol=1e-13)

    def test_cannys_known_answer(self):
        for k in range(35):
            frame_file(f"f{k}.txt", known_frame())
        for name in "cedd", "cedt":
            for frame in self.each_way(name, "-f", "f", "-r", 35):
                self.assertEqual(np.count_nonzero(frame[1:-1, 1:-1]), 515)
                self.assertEqual(frame.sum(dtype=int), 157601)

    def test_frames_that_are_all_border_or_no_whole_block(self):
        for shape in (1, 1), (2, 40), (3, 3), (21, 1), (37, 19):
            frame = known_frame()[: shape[0], : shape[1]]
            frame_file("f0.txt", frame)
            (edges,) = self.each_way("cedd", "-f", "f", "-r", 1)
            self.assertEqual(edges[[0, -1]].tolist(), frame[[0, -1]].tolist())
        self.assert_same(self.each_way("cedt", "-f", "f", "-r", 1)[0], edges)

    def test_ransacs_known_answer(self):
        name = write("v.csv", known_vectors(), ",")
        for benchmark in "rscd", "rsct":
            self.assertEqual(self.each_way(benchmark, "-f", name).tolist(), [1578, 150, 242])

    def test_ransac_with_products_past_32_bits(self):
        far = np.random.default_rng(1).integers(-250000, 250000, (40, 4))
        far[:20, :2] //= 100000
        got = self.each_way("rscd", "-f", write("v.csv", [(40,), *far], ","), "-c", 0.5)
        self.assertEqual(got.tolist(), [0, -1, 40])

    def test_compaction_with_a_block_that_is_no_power_of_two(self):
        kept = self.each_way("sc", "-n", 100003, "-c", 37, "-i", 96)
        self.assertEqual(len(kept), 100003 * 37 // 100)
        self.assertTrue((np.diff(kept) > 0).all() and kept[0] >= 2)

    def test_a_queue_that_does_not_divide_the_tasks(self):
        rows = np.random.default_rng(1).integers(0, 2, (3, 512))
        flags = "-f", write("p.txt", rows), "-k", 2, "-s", 1100, "-q", 300, "-i", 40, "-n", 7
        tasks = np.arange(1100)
        want = 40 * np.where(rows[2, tasks % 512], 7, 1) + tasks
        self.assertTrue((self.each_way("tq", *flags, "-t", 2) == want[:, None]).all())

    def test_a_queue_of_histograms(self):
        frames = np.random.default_rng(1).uniform(0, 256, (2, 13, 31))
        for k, frame in enumerate(frames):
            write(f"h{k}.float", frame)
        for bins in 100, 1000:
            want = [np.bincount(f.astype(int).ravel() * bins >> 8, minlength=bins) for f in frames]
            flags = "-f", "h", "-m", 13, "-n", 31, "-b", bins, "-s", 11, "-q", 4
            got = self.each_way("tqh", *flags)
            self.assertEqual(got.tolist(), [want[t % 2].tolist() for t in range(11)])

    def test_transposition_of_pieces_longer_than_a_block(self):
        for m, pieces, s in (23, 101, 300), (16, 16, 3):
            flat = self.each_way("trns", "-m", 1, "-n", m * pieces * s, "-s", s)
            got = self.each_way("trns", "-m", m, "-n", pieces * s - 1, "-s", s, "-i", 32)
            self.assert_same(got, flat.reshape(m, pieces, s).transpose(1, 0, 2).copy())

    def test_either_kind_of_memory_gives_the_same_result(self):
        for name, flags in {
            **SMALL,
            "hsti": ("-n", 50000),
            "hsto": ("-n", 50000),
            "pad": (),
        }.items():
            results = []
            for memory in "pageable", "pinned":
                way = *self.device, "--policy", "gpu", "--memory", memory
                self.yoke("chai", name, *ONCE, *way, *flags, "-o", "out.npy")
                results.append(np.load("out.npy"))
            self.assert_same(*results)

    def test_each_is_one_region_for_stats_and_for_the_sync_study(self):
        write("v.csv", [(100,), *known_vectors()[1:101]], ",")
        for name, flags in {**SMALL, "rsct": (*SMALL["rsct"], "-f", "v.csv")}.items():
            record = "--stats", "s.txt", "--dump-at", "after-cpu-join,after-both", "--trace", "t"
            self.yoke("chai", name, *ONCE, *self.device, *flags, *record)
            dumps = read_dumps("s.txt")
            self.assertEqual(len(dumps), 2 if name.startswith("ced") else 4, name)
            self.assertEqual(dumps[-1]["yoke.roi.complete"], 1)
            self.assertEqual(dumps[-1]["yoke.tasks::total"], dumps[-1]["yoke.roi.tasks"])
            self.assertGreater(dumps[-1]["yoke.tasks::gpu"], 0, name)
            json.loads(Path("t").read_text())

            frames = ONCE if name.startswith("ced") else ()
            study = self.report("study", "sync", name, *flags, *frames, "--waits", 1, "--reps", 1)
            verdicts = {one["name"]: one["verdict"] for one in study["placements"]}
            self.assertEqual((study["workload"] != "", verdicts["after-both"]), (True, "right"))


class Usage(Case):
    def passes(self, *args):
        run = self.yoke("chai", *args)
        self.assertTrue(run.stdout.endswith(b"Test Passed\n"))
        return run

    def refused(self, cause, name, *flags):
        super().refused(cause, "chai", name, "--policy", "cpu", *ONCE, *flags)

    def test_the_defaults_run_anywhere_print_chais_lines_and_say_what_stood_in(self):
        proxies = ["Total Proxies", "CPU Proxy: Kernel"]
        proxies += [f"GPU Proxy: {what}" for what in ("Copy To Device", "Kernel", "Copy Back")]
        for name in SMALL:
            run = self.passes(name, "-w", 0, "-r", 1, *(("-s", 64) if name == "tqh" else ()))
            middle = proxies if name.startswith("ced") else ["Kernel"]
            self.assertEqual(
                [line.split(" Time (ms): ")[0] for line in run.stdout.decode().splitlines()],
                ["Allocation", "Initialization", *middle, "Deallocation", "Test Passed"],
            )
            self.assertEqual(b"seeded" in run.stderr, name not in ("sc", "trns"))

    def test_chais_flags_place_the_work(self):
        def tasks(*args):
            self.passes(args[0], *ONCE, "-d", "emulated", *args[1:], "--stats", "s.txt")
            dump = read_dumps("s.txt")[-1]
            return dump["yoke.tasks::cpu"], dump["yoke.tasks::gpu"]

        self.assertEqual(tasks("rscd", "-m", 100, "-a", 0.29), (29, 71))
        self.assertEqual(tasks("cedd", "-r", 5, "-a", 0.4), (2, 3))
        self.assertEqual(
            tasks("cedd", "-r", 5, "-a", 0.4, "--warm-passes", 2, "--passes", 3), (2, 3)
        )
        star = graph_file(4, [(0, 1, 1), (0, 2, 1), (0, 3, 1)])
        self.assertEqual(tasks("bfs", "-f", star, "-l", 3), (1, 1))
        self.assertEqual(tasks("bfs", "-f", star, "-l", 4), (2, 0))
        self.assertEqual(tasks("bfs", "-f", star, "-t", 0), (0, 2))
        self.assertEqual(tasks("tq", "-g", 0)[1], 0)

    def test_a_timed_search_sends_the_graph_as_a_first_one_does(self):
        def sent(warm_ups):
            flags = "--edges", 5000, "-w", warm_ups, "-r", 1, "--stats", "s.txt"
            self.passes("bfs", "-d", "emulated", "--policy", "gpu", *flags)
            return read_dumps("s.txt")[-1]["yoke.link.to_gpu"]

        self.assertGreater(sent(0), 4 * 5000)
        self.assertEqual(sent(2), sent(0))

    def test_a_wrong_or_missing_expected_file_never_passes(self):
        name = graph_file(3, [(0, 1, 4)])
        self.passes("sssp", "-f", name, "-c", write("c", [(3,), (0, 0), (1, 4), (2, 2147483647)]))
        wrong = self.yoke("chai", "bfs", "-f", name, "-c", "c", status=1)
        self.assertIn(b"Test failed", wrong.stdout)
        for study in "sync", "alpha", "timeline":
            wrong = self.yoke("study", study, "bfs", "-f", name, "-c", "c", status=1)
            self.assertIn(b"the result is wrong: against c", wrong.stderr)
        self.refused("absent", "bfs", "-f", name, "-c", "absent")
        self.refused("line 2: a node with", "bfs", "-f", name, "-c", write("c", [(3,), (0,), (0,)]))
        self.refused("for 2 nodes", "bfs", "-f", name, "-c", write("c", [(2,), (0, 0), (1, 1)]))
        self.refused("second time", "bfs", "-f", name, "-c", write("c", [(3,), (0, 0), (0, 0)]))

        frame_file("f0.txt", known_frame())
        flags = "cedt", "-f", "f", "-w", 0, "-r", 1
        self.passes(*flags, "-o", "out.npy")
        (edges,) = np.load("out.npy")
        edges[63, 63] ^= 1
        write("e0.txt", edges)
        self.passes(*flags, "-c", "e")
        edges[10, 10] ^= 255
        write("e0.txt", edges)
        self.yoke("chai", *flags, "-c", "e", status=1)
        self.refused("absent0.txt", *flags, "-c", "absent")

    def test_chais_input_needs_chais_expected_file(self):
        Path("input").mkdir()
        Path(graph_file(2, [(0, 1, 1)])).rename("input/NYR_input.dat")
        self.refused("output/NYR_bfs_BFS.out", "bfs")
        self.refused("output/NYR_bfs.out", "sssp", "-f", "./input/../input/NYR_input.dat")
        self.assertIn(b"only check", self.passes("bfs", "-f", graph_file(1, [])).stderr)

    def test_a_gpu_that_was_asked_for_is_not_left_out(self):
        for flags in ("bfs", "-d", 0), ("trns", "-d", 7), ("tq", "-t", 0):
            self.assertIn(b"needs a GPU", self.yoke("chai", *flags, status=2).stderr)

    def test_a_bad_file_is_refused_with_its_line_and_the_cause(self):
        for name, text, cause in [
            ("bfs", "2 1 0\n0 1\n1 0\n2 5\n", "line 4: an edge's target.*0 to 1"),
            ("bfs", "2 1 0\n0 2\n", "line 2: a node's count of edges"),
            ("bfs", "2 1 2\n", "line 1: the source"),
            ("bfs", "2 1 0\n0 1\n1 0\n", "ends after line 3"),
            ("bfs", "1 0 0\n0 0\n7\n", "line 3: there is more"),
            ("sssp", "3 2 0\n0 1\n1 1\n2 0\n\n1\n2 1 7\n", "line 6: an edge must have 2"),
            ("sssp", "2 1 0\n0 1 1\n0\n1 5\n", "line 2: a node must have 2"),
            ("sssp", "2 1\n0 1\n1 0\n1 5\n", "line 1: the line of nodes.* must have 3"),
            ("sssp", "2 1 0\n0 1\n1 0\n1\t5,000\n", "line 4: an edge's weight.*thousands"),
            ("rscd", "1\n1;2;3.000;4\n", "line 2: a coordinate.*thousands"),
            ("bfs", "2000000000 0 0\n", "only 15 bytes"),
            ("sssp", "2 2 0\n0 1\n1 1\n1 3\n0 -4\n", "cycle of negative weight"),
            ("bs", "1,2,3\n" * 15, "ends after line 15"),
            ("bs", "1,2,3\n1,nan,3\n", "line 2: y must be a finite"),
            ("bs", "1,2,1e160\n", "line 1: a control point must lie within"),
            ("bs", "1,2\n", "line 1: a control point must have 3"),
            ("rscd", "1\n1,2,3,4\n5,6,7,8\n", "line 3: there is more"),
            ("rsct", "1\n1,2,3.5,4\n", "line 2: a coordinate"),
            ("tq", "0 1 0\n", "line 1: a pattern must have 512"),
        ]:
            Path("in").write_text(text)
            self.refused(cause, name, "-f", "in")
        write("f0.txt", [(1, 2), (0, 0)])
        write("f1.txt", [(2, 1), (0, 0)])
        self.refused(
            "f1.txt, line 1: the frame is 2 by 1", "cedd", "-f", "f"
        )  # The rest are absent.
        write("f0.txt", [(1, 2), (0, 256)])
        self.refused("f0.txt, line 2: a pixel", "cedt", "-f", "f")
        write("h0.float", [(0, 256.0)])
        self.refused("line 1: a pixel", "tqh", "-f", "h", "-m", 1, "-n", 2)

    def test_a_frame_that_is_smaller_than_its_file_is_warned_of(self):
        for k in range(2):
            write(f"h{k}.float", [(1, 2), (3, 4)])
        flags = "tqh", "-f", "h", "-s", 2, *ONCE, "-m", 2, "-n"
        self.assertIn(b"h1.float has more than the 2 pixels", self.passes(*flags, 1).stderr)
        self.assertNotIn(b"has more", self.passes(*flags, 2).stderr)

    def test_the_sync_study_soon_gives_up_tilting_a_search(self):
        flags = "--edges", 5000, "--waits", 1, "--reps", 1, "--stats", "s.txt"
        study = self.report("study", "sync", "bfs", *flags)
        self.assertEqual(study["never_first"], ["cpu", "gpu"])
        self.assertEqual(len(read_dumps("s.txt")), 4 * (3 + 3 + 1))

    def test_a_study_refuses_what_it_would_ignore_or_destroy(self):
        for option, value in ("--task-size", 9), ("--size", 9), ("--memory", "pageable"):
            Case.refused(self, f"{option} does not apply", "study", "sync", "sc", option, value)
        name = graph_file(2, [(0, 1, 1)])
        for option in "--stats", "--svg":
            Case.refused(self, "overwrite", "study", "sync", "bfs", "-f", name, option, name)

    def test_files_as_other_programs_save_them(self):
        points = np.round(np.random.default_rng(1).uniform(-1, 1, (16, 3)), 4)
        clean = Path(write("c.txt", points, ",")).read_text()
        flags = "bs", "-f", "c.txt", "-n", 5, *ONCE, "-o", "out.npy"
        self.passes(*flags)
        want = np.load("out.npy")
        for text, encoding in [
            (clean.replace("\n", "\r\n") + "\r\n", "utf-8-sig"),
            (clean.replace(",", "\t").rstrip(), "utf-16"),
            (clean.replace(",", ";").replace(".", ","), "ascii"),
            (clean.replace(",", ", "), "ascii"),
            (clean.replace(",", ",\t"), "ascii"),
        ]:
            Path("c.txt").write_bytes(text.encode(encoding))
            self.passes(*flags)
            self.assert_same(np.load("out.npy"), want)

    def test_flags_that_would_give_nonsense(self):
        self.refused("-n", "bs", "-n", 1)
        self.refused("-c", "sc", "-c", 101)
        self.refused("-q", "tq", "-q", 0)
        self.refused("2\\^32 pieces", "trns", "-m", 2**31, "-n", 2**31)
        self.refused("memory", "tqh", "-s", 2**31)
        self.refused("-a and --policy", "bs", "-a", 0.5)
        self.refused("unknown option -a", "cedt", "-a", 0.5)
        self.refused("overwrite the input", "cedd", "-f", "f", "--stats", write("f1.txt", []))

    def test_ctrl_c_is_a_way_out(self):
        for name in "sssp", "rsct":
            self.assertIn("interrupted", self.interrupt("chai", name, "-r", 1000000))


if __name__ == "__main__":
    unittest.main()
