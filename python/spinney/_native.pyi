from typing import Any

PATH_SCHEMA: str
engine: Any
