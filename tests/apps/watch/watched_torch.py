"""Times PyTorch: watched_torch.py stream|other_stream wrong|right."""

import sys
import time

import torch

program, right = sys.argv[1], sys.argv[2] == "right"
matrix = torch.ones(256, 256, device="cuda")
side = torch.cuda.Stream()
torch.cuda._sleep(1)
matrix.add_(1)
torch.cuda.synchronize()

start = time.perf_counter()  # the start
with torch.cuda.stream(side if program == "other_stream" else torch.cuda.current_stream()):
    torch.cuda._sleep(1 if right else 200_000_000)  # Cycles.
    matrix.add_(1)
if program == "other_stream":
    (side if right else torch.cuda.current_stream()).synchronize()
elif right:
    matrix[0, 0].item()
print(time.perf_counter() - start)  # the stop
torch.cuda.synchronize()
