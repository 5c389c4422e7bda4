"""Many inputs at once, on this machine's cores or on a cluster. docs/batches.md describes it."""

from monomocap.batch.running import run_batch
from monomocap.results.job import Outcome

__all__ = ["Outcome", "run_batch"]
