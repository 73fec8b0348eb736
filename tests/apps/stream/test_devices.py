"""Several GPUs on one worklist."""

import json
import unittest
from pathlib import Path

import numpy as np
from harness import Case, random_array, read_dumps


class SeveralDevices(Case):
    devices: tuple[str, ...] = ("emulated",) * 3

    def test_each_has_its_own_stats_and_trace_lane(self):
        values = random_array(32 << 20, "u1")
        job = "hist", self.save(values), "--range", 0, 256, "--device", ",".join(self.devices)
        outputs = "--stats", "stats.txt", "--trace", "trace.json"
        # Small tasks make the job last until every device has joined it.
        sharing = "--policy", "gpu", "--task-size", 256, "--warmup", 1
        for flags in [sharing, (*sharing, "--stream")]:
            report = self.report(*job, *flags, *outputs)
            self.assertEqual(
                report["result"]["counts"], np.bincount(values, minlength=256).tolist()
            )
            self.assertEqual(len(report["gpus"]), len(self.devices))
            (dump,) = read_dumps("stats.txt")
            events = json.loads(Path("trace.json").read_text())["traceEvents"]
            lanes = {
                event["args"]["name"].split(" (")[0]: event["pid"]
                for event in events
                if event["name"] == "process_name"
            }
            for index, gpu in enumerate(report["gpus"]):
                self.assertGreater(gpu["tasks"], 0)
                self.assertEqual(dump[f"yoke.gpu{index}.tasks"], gpu["tasks"])
                lane = [event for event in events if event["pid"] == lanes[f"GPU {index}"]]
                leased = sum(event["args"]["tasks"] for event in lane if event["name"] == "lease")
                self.assertEqual(leased, gpu["tasks"])


if __name__ == "__main__":
    unittest.main()
