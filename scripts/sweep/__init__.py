"""The parts of scripts/bench-python."""
