"""The one spelling of a user or an entity, wherever it is given."""

import unicodedata

from pipeline.intake.cards import mask_cards


def stored_name(name: str, card_key: bytes | None) -> str:
    """As an event's would be read. Give no key for a field that is `verbatim`."""
    return mask_cards(unicodedata.normalize("NFC", name), card_key)
