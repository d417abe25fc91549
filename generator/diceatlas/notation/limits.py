"""How much one roll may ask for."""

from dataclasses import dataclass

MAX_CHARACTERS = 1000
MAX_NESTING = 32
MAX_DICE = 1000
MAX_SIDES = 1_000_000
MAX_OUTCOME = 2**53


@dataclass(frozen=True)
class Budget:
    """Bounds on the estimates of `maths.costs`."""

    steps: float
    memory_bytes: float


FULL_BUDGET = Budget(steps=1.2e10, memory_bytes=800e6)
