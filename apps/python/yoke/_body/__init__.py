"""Compiles a Python function into the entries of a loop. Each module is one step:

| `snapshot` | takes the function with all that it calls and reads |
| `frontend` | has Numba type it, with the arrays of `tiles`, and lower it to LLVM's IR |
| `portable` | makes that IR mean the same on both sides |
| `checks`   | finds the bounds checks that can be made once for a loop |
| `loops`    | puts loops around it, of which `cpu` makes machine code and `gpu` CUDA C++ |
| `kernel`   | runs those steps, unless `cache` has their result |

Only `frontend` and `tiles` import Numba, so a body that is in the cache does without.
"""
