"""`python -m benchmarks.stream`"""

import json

import click

from benchmarks.report import show
from benchmarks.stream.tables import TABLES, broker


@click.command()
@click.argument("tables", nargs=-1, type=click.Choice([*TABLES, "all"]))
@click.option("--events", type=click.IntRange(10_000), default=1_000_000, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object in place of tables.")
def main(tables: tuple[str, ...], events: int, as_json: bool) -> None:
    """Measure deciban and its peers on a real broker. By default: messages and transactions."""
    names = TABLES if "all" in tables else tables or ("messages", "transactions")
    results = {}
    with broker() as kafka:
        for name in names:
            results[name] = rows = {}
            for row, figures in TABLES[name](kafka, events):
                click.echo(f"measured {name}: {row}", err=True)
                rows[row] = figures._asdict()
            if not as_json:
                show(name, rows)
    if as_json:
        click.echo(json.dumps(results))


main()
