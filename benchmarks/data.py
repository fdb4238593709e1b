"""Where the public streams are. docs/data.md lists them."""

from pathlib import Path

import click

data_option = click.option(
    "--data", type=click.Path(exists=True, path_type=Path), default="../shared/data"
)
