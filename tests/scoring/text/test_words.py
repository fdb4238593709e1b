import random
import re

import pytest

from scoring.text.sheet import PAGE
from tests.scoring.text.corpus import Language, new, tokens


@pytest.fixture(scope="module")
def empty():
    return new()


def words_read(model, text):
    tokens(model, text)
    (sheet,) = model.scratch.text
    starts, stops, hashes = (
        sheet[name][: sheet["word_count"]] for name in ("starts", "stops", "hashes")
    )
    spans = zip(sheet["origins"][starts], sheet["origins"][stops], strict=True)
    return [text.encode()[start:stop].decode() for start, stop in spans], hashes.tolist()


def test_words_are_split_as_a_pattern_splits_them_and_hashed_alike_anywhere(empty):
    rng, hash_of = random.Random(0), {}
    pieces = ["ab", "CD", "42", "жд", "ЖД", " ", "  ", "\n", "!", "免", "😀", "long" * 9]
    for _ in range(300):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 70)))
        words, hashes = words_read(empty, text)
        assert words == re.findall(r"[^\W免]+|\S", text)
        for word, hashed in zip(words, hashes, strict=True):
            assert hash_of.setdefault(word.lower(), hashed) == hashed
    assert len(set(hash_of.values())) == len(hash_of)


@pytest.mark.parametrize("letter", ["x", "ж", "免", "😀"])
def test_a_page_ends_after_a_whole_character(empty, letter):
    words, _ = words_read(empty, letter * (PAGE + 5))
    assert "".join(words) == letter * PAGE


def test_a_texts_tokens_do_not_depend_on_what_was_read_before(empty):
    language = Language()
    probes = ["x", "Hi there", "so f r e e", "ends unseen\u200b", language.text(language.spam)]
    first = [tokens(new(), probe) for probe in probes]
    for other in language.texts(language.honest, 60):
        for probe, expected in zip(probes, first, strict=True):
            tokens(empty, other * 3)
            assert tokens(empty, probe) == expected
