"""A general engine for sparse cascaded classification models (Li, Kowdle, Saxena and Chen)."""

from holistic.cascade.model import Cascade
from holistic.cascade.task import Data, Task

__all__ = ["Cascade", "Data", "Task"]
