"""Indwell: a local-first voice companion."""

import os

# Each library reads its setting once, on import, so these cannot wait for the code that uses it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Idle BLAS workers spin, taking a core from the models for the sake of a few tiny matrices.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
