"""Imported once by the fork server, so that a worker starts with its kernels loaded."""

import pipeline.worker.worker  # noqa: F401
import tests.faults.forked  # noqa: F401
from pipeline.demo.embedded import rehearse

rehearse()
