"""Where the global generators of `random` and NumPy keep their state, so that a call can be seen to move it."""

import ctypes
import functools
import random
from typing import Any

import numpy as np

# Both are Mersenne Twisters: 624 words, with the place of the next one before or after them.
Twister = ctypes.c_uint32 * 625


@functools.cache
def _ends(owner: Any, address: int) -> list[memoryview]:
    """The first and last two words. The cache keeps `owner` alive, and so its memory."""
    words = memoryview(Twister.from_address(address)).cast("B").cast("I")
    return [words[:2], words[-2:]]


def global_generators() -> list[memoryview]:
    """Reading their states through `getstate` would take longer than most rules do."""
    python: Any = random.random.__self__  # type: ignore[attr-defined]
    ends = _ends(python, id(python) + object.__basicsize__)
    numpy = np.random.get_bit_generator()  # type: ignore[attr-defined, unused-ignore]
    return ends + (_ends(numpy, numpy.ctypes.state_address) if isinstance(numpy, np.random.MT19937) else [])
