"""Fitting and predicting on a Dask cluster. Rows stay on the workers; prototypes and labels travel.

docs/scaling.md explains what runs in parallel, and where that stops paying.
"""

from resonart._extras import import_extra

import_extra("distributed", "dask")

from resonart.distributed.fitting import fit  # noqa: E402
from resonart.distributed.predicting import predict  # noqa: E402

__all__ = ["fit", "predict"]
