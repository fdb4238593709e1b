"""Reads the settings, and says what is wrong with them."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Final

import msgspec

from pipeline import durations
from pipeline.errors import BadInput
from pipeline.settings.service import Config, Environment, Settings

BUILT_IN: Final[dict[str, dict[str, Any]]] = {
    "spam": {},
    "fraud": {"base_rate": 0.005, "miss_cost": 4, "false_alarm_cost": 1},
}
SHARED_WITH_SHADOWS: Final = {"topics", "start", "format", "labels_topic"}


def load_settings(variables: Mapping[str, str] = os.environ) -> Settings:
    environment = _read_environment(variables)
    text = _read(environment.config, "DECIBAN_CONFIG") if environment.config else ""
    return settings_from(text, environment)


def settings_from(toml: str = "", environment: Environment | None = None) -> Settings:
    environment = environment or Environment()
    try:
        tables = tomllib.loads(toml)
        config = msgspec.convert(_with_defaults(tables), Config)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, BadInput) as error:
        raise BadInput(f"{environment.config or 'settings'}: {_explain(str(error))}") from None
    enabled = {name: given for name, given in config.detectors.items() if given.enabled}
    if not enabled:
        raise BadInput(f"{environment.config}: no detector is enabled")
    sampled = [given.shadow_of for given in enabled.values() if given.thompson_sampling]
    if len(set(sampled)) < len(sampled):
        raise BadInput(
            f"{environment.config}: only one shadow of a detector may use Thompson sampling"
        )
    return Settings(environment, config.kafka, enabled)


def _read_environment(variables: Mapping[str, str]) -> Environment:
    given = {}
    for field in Environment.__struct_fields__:
        name = f"DECIBAN_{field.upper()}"
        if variables.get(f"{name}_FILE"):
            given[field] = _read(variables[f"{name}_FILE"], f"{name}_FILE").strip()
        elif variables.get(name):
            given[field] = variables[name]
    try:
        return msgspec.convert(given, Environment)
    except msgspec.ValidationError as error:
        cause, _, field = str(error).rpartition(" - at `$.")
        raise BadInput(f"DECIBAN_{field.rstrip('`').upper()}: {cause}") from None


def _read(path: str, variable: str) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise BadInput(f"cannot read {path}, which {variable} names: {cause}") from None


def _with_defaults(tables: dict[str, Any]) -> dict[str, Any]:
    """Lay each detector over its built-in defaults, and each shadow over its live detector."""
    given = tables.get("detectors", {})
    if not isinstance(given, dict) or not all(isinstance(one, dict) for one in given.values()):
        raise BadInput("each detector is a table of its own, such as [detectors.spam]")
    for table in given.values():
        if "base_rate" in table:
            table.setdefault("base_rate_from_imports", False)
    detectors = {name: BUILT_IN.get(name, {}) | given.get(name, {}) for name in BUILT_IN | given}
    for name, table in detectors.items():
        if "shadow_of" in table:
            live = detectors.get(str(table["shadow_of"]))
            if live is None or "shadow_of" in live or not live.get("enabled", True):
                raise BadInput(f"[detectors.{name}]: shadow_of must name a live detector")
            for key in SHARED_WITH_SHADOWS & table.keys():
                raise BadInput(f"[detectors.{name}]: a shadow has its live detector's {key}")
            detectors[name] = live | table
        try:
            msgspec.convert({"detectors": {name: detectors[name]}}, Config)
        except msgspec.ValidationError as error:
            raise BadInput(str(error).replace("detectors[...]", f"detectors.{name}")) from None
    return tables | {"detectors": detectors}


def _explain(message: str) -> str:
    message = message.replace("`$.", "`").replace(
        f"`str` matching regex {durations.PATTERN!r}", 'a length of time such as "10m" or "7d"'
    )
    unknown = re.match(r"Object contains unknown field `(.*?)`(.*)", message)
    if unknown is None:
        return message
    schemas = msgspec.json.schema(Config)["$defs"].values()
    known = {key for schema in schemas for key in schema.get("properties", ())}
    close = difflib.get_close_matches(unknown[1].lower(), known - {unknown[1]}, n=1)
    advice = f"did you mean `{close[0]}`?" if close else "docs/settings.md lists the keys"
    if unknown[1] in known:
        advice = "it belongs in another table"
    return f"unknown key `{unknown[1]}`{unknown[2]}; {advice}"
