"""`deciban status`."""

import click

from pipeline.commands import terminal
from pipeline.errors import Failure


@click.command()
@terminal.detector_option
@terminal.json_option
def status(detector: str | None, as_json: bool) -> None:
    """Show lag, labels, base rate, precision and Redis use, and what to do next."""
    import asyncio
    from contextlib import closing

    from pipeline.inquiry import status as inquiry
    from pipeline.replica.opening import open_replica, open_store
    from pipeline.settings.loading import load_settings
    from pipeline.stream.admin import Admin

    settings = load_settings()
    names = terminal.chosen(settings, detector)
    statuses, positions = {}, {}

    async def ask_redis() -> list[str]:
        for name in names:
            async with open_replica(settings, name) as replica:
                positions[name] = await replica.store.positions()
                if not replica.settings.shadow_of:
                    statuses[name] = await inquiry.of_store(replica)
                    continue
                async with open_replica(settings, replica.settings.shadow_of) as live:
                    statuses[name] = await inquiry.of_shadow(live, replica)
                    positions[name] = await live.store.positions() | positions[name]
        async with open_store(settings, names[0]) as store:
            return await store.risks()

    warnings, away = asyncio.run(ask_redis()), None
    try:
        with closing(Admin(settings.environment)) as admin:
            for name in names:
                inquiry.add_stream(statuses[name], admin, settings, name, positions[name])
            letters = settings.topics(names[0]).dead_letters
            if count := sum(map(len, admin.offsets([letters]).values())):
                warnings.append(
                    f"{letters} holds {count:,} records. Their headers name the causes."
                )
    except Failure as failure:
        away = failure  # what Redis knows is still worth showing
    if as_json:
        terminal.echo_json({"detectors": statuses, "warnings": warnings})
    else:
        click.echo("\n\n".join([*map(inquiry.describe, names, statuses.values()), *warnings]))
    if away:
        raise away
