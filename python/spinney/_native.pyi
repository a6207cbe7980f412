from typing import Any

engine: Any
