"""The JSON files that Grafana reads."""

from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.grafana.operations import operations
from deploy.grafana.quality import quality

FOLDER = Path(__file__).with_name("dashboards")


def files() -> dict[Path, str]:
    encode = JSONEncoder(indent=1, sort_keys=True).encode
    return {
        FOLDER / f"{build.__name__}.json": encode(build().build()) + "\n"
        for build in (quality, operations)
    }
