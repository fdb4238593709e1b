import unicodedata

import numpy as np
import pytest

from scoring.cases import CONTENT
from tests.scoring.text.corpus import Language, evidence, new, recall, score, teach, tokens, trained


@pytest.fixture(scope="module")
def taught():
    language = Language()
    return trained(language), language


@pytest.fixture(scope="module")
def empty():
    return new()


@pytest.mark.parametrize(
    "layout", ["{spam} {padding}", "{padding} {spam}", "{padding} {spam} {padding}"]
)
def test_innocent_words_around_spam_do_not_hide_it(taught, layout):
    model, language = taught
    padded = [
        layout.format(spam=spam, padding=" ".join(language.texts(language.honest, 25)))
        for spam in language.texts(language.spam, 100)
    ]
    assert recall(model, language, padded) > 0.9


@pytest.mark.parametrize("characters", [3_500, 9_980, 60_000])
@pytest.mark.parametrize("filler", ["honest words", "unknown words", "spaces"])
def test_spam_after_a_long_preamble_is_seen(taught, characters, filler):
    model, language = taught
    words = {"honest words": language.honest, "unknown words": language.words(999), "spaces": [" "]}
    preamble = " ".join(language.random.choices(words[filler], k=characters))[:characters]
    spam = [f"{preamble} {text}" for text in language.texts(language.spam, 30)]
    assert recall(model, language, spam) > 0.9


def test_a_text_far_longer_than_usual_is_judged_by_its_worst_passage(taught):
    model, language = taught
    spam = language.texts(language.spam, 50)
    padded = [f"{text} {' '.join(language.texts(language.honest, 40))}" for text in spam]
    assert np.median(evidence(model, padded)) > 0.6 * np.median(evidence(model, spam))


def test_a_long_honest_text_is_not_suspected_for_its_length(taught):
    model, language = taught
    long = [" ".join(language.texts(language.honest, 300)) for _ in range(20)]
    assert evidence(model, long).max() < 0


@pytest.mark.parametrize(
    "disguised",
    [
        "Fr\u200bee p\u00adri\u2060ze t\U000e0041od\ufe0fay",
        "Frее рrizе tоdау",  # Cyrillic
        "Frее ρrιze tοdαy",  # Greek
        "Ｆｒｅｅ 𝐩𝐫𝐢𝐳𝐞 ⓣⓞⓓⓐⓨ",
        "Fréë pr\u0336i\u0336ze ᴛᴏᴅᴀʏ",
        "F r e e  p r i z e  t o d a y",
        "F.r.e.e p-r-i-z-e t_o_d_a_y",
    ],
)
def test_a_disguised_text_keeps_its_tokens(empty, disguised):
    honest = tokens(empty, "Free prize today")
    assert len(honest - tokens(empty, disguised)) <= 1  # wider gaps may change its length


def test_latin_letters_in_a_russian_word_are_seen_through(empty):
    assert tokens(empty, "Работа на дому") <= tokens(empty, "Paбoтa нa дoмy")


def test_composed_and_decomposed_letters_are_the_same(empty):
    for text in ("café naïve Ångström", "йод ёж", "Việt Nam"):
        assert tokens(empty, text) == tokens(empty, unicodedata.normalize("NFD", text))


@pytest.mark.parametrize(
    ("text", "is_disguise"),
    [
        ("pri\u200bze for you", True),
        ("prizе for you", True),
        ("p r i z e for you", True),
        ("family 👨\u200d👩\u200d👧 ❤\ufe0f time", False),
        ("من می\u200cخواهم کتاب\u200cها را", False),
        ("cafe\u0301s and iPhone手机", False),
        ("Привет, hello, u r a star", False),
    ],
)
def test_only_dishonest_characters_count_as_a_disguise(empty, text, is_disguise):
    tokens(empty, text)
    assert empty.scratch.text["disguised"][0] == is_disguise


@pytest.mark.parametrize(
    ("first", "count", "sizes"),
    [(0x4E00, 800, (1, 3)), (0x3041, 80, (2, 4)), (0xE01, 45, (3, 6))],
    ids=["Chinese", "Japanese", "Thai"],
)
def test_scripts_without_spaces_need_no_setting(first, count, sizes):
    language = Language([chr(first + n) for n in range(count)], sizes, space="")
    assert recall(trained(language, 1500), language, language.texts(language.spam, 200)) > 0.95


def test_one_word_messages_are_told_apart_by_their_parts():
    language, model = Language(), new()
    glued = [
        f"{a}{'casino' * (n % 2)}{b}"
        for n, (a, b) in enumerate(zip(*[iter(language.words(800))] * 2, strict=True))
    ]
    teach(model, glued[:300], [n % 2 for n in range(300)])
    scores = evidence(model, glued[300:])
    assert np.median(scores[1::2]) > scores[::2].max()


def fingerprints(model, texts):
    mentions = score(model, texts).mentions.data
    return mentions["key"][mentions["kind"] == CONTENT]


def test_a_flood_shares_a_fingerprint_and_other_texts_do_not(empty):
    language = Language()
    pitch = " ".join(language.words(20))
    flood = [f"Hi {name}! {pitch} {n}" for n, name in enumerate(language.words(200))]
    assert np.unique(fingerprints(empty, flood), return_counts=True)[1].max() > 120
    assert len(set(fingerprints(empty, language.texts(language.honest, 200)))) == 200
    assert not fingerprints(empty, ["ok", "see you soon"]).any()
