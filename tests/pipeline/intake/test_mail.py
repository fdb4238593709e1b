import base64
import random

import pytest

from pipeline.intake.mail import UnreadableMail, read_mail


def html_mail(body):
    return read_mail(f"Content-Type: text/html\n\n{body}")


def multipart(kind, *parts):
    body = "".join(f"--b\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary=b\n\n{body}--b--\n"


def test_headers_give_the_sender_and_the_subject():
    mail = read_mail(
        "From ann@example.com Mon Jun 24 17:48:36 2002\nFrom: Ann <Ann@Example.com>\n"
        "Date: Thu, 1 Jan 1970 02:00:00 +0100\nMessage-ID: <m1@example.com>\n"
        "Subject: =?utf-8?B?0J/RgNC40LLQtdGC?=\n\nSee you"
    )
    assert mail.sender == "ann@example.com"
    assert mail.text == "Привет\nSee you"


@pytest.mark.parametrize(
    ("charset", "text"), [("koi8-r", "привет"), ("gb2312", "免费"), ("iso-2022-jp", "無料")]
)
def test_a_body_is_decoded_by_its_charset_exactly_once(charset, text):
    head = f"Content-Type: text/plain; charset={charset}\n"
    encoded = base64.b64encode(text.encode(charset)).decode()
    assert read_mail(f"{head}Content-Transfer-Encoding: base64\n\n{encoded}").text == text
    assert read_mail(f"{head}\n".encode() + text.encode(charset)).text == text
    assert read_mail(f"{head}\n{text}").text == text


def test_an_address_in_the_display_name_is_not_the_sender():
    assert read_mail('From: "<boss@bank.example>" <x@evil.example>\n\n').sender == "x@evil.example"


def test_quoted_printable_lines_are_joined():
    raw = "Content-Transfer-Encoding: quoted-printable\n\ncaf=C3=A9 pri=\nze"
    assert read_mail(raw).text == "café prize"


def test_another_filters_verdict_is_not_read():
    plain = read_mail("Subject: offer\n\nbody")
    marked = "X-Spam-Flag: YES\nStatus: RO\nX-Keywords: Junk\nSubject: ***SPAM*** offer\n\nbody"
    assert read_mail(marked) == plain


def test_only_the_alternative_that_is_shown_is_read():
    raw = multipart("alternative", "\nmeeting notes", "Content-Type: text/html\n\nbuy pills")
    assert read_mail(raw).text == "buy pills"


def test_links_and_attachments_are_details():
    raw = multipart(
        "mixed",
        'Content-Type: text/html\n\n<a href="http://bank.example@Evil.example/x">bank</a>',
        'Content-Type: application/zip; name="invoice.zip"\n\nUEs=',
    )
    lines = read_mail(raw).details.splitlines()
    assert lines[:2] == ["link: evil.example", "attachment: application/zip invoice.zip"]


def test_blocks_part_words_and_inline_tags_do_not():
    body = "<style>p{}</style><p>V<b>ia</b><!-- x -->gra&amp;co</p><p>now<br>here"
    assert html_mail(body).text == "Viagra&co now here"


@pytest.mark.parametrize(
    "hidden",
    [
        '<div style="DISPLAY: none"><b style="opacity:0">meeting</b> notes</div>',
        "<span hidden>meeting</span>",
        '<span style="font-size:0px"><b>meeting</b></span>',
        '<font color="#FFFFFF">meeting</font>',
        '<div style="background:#123456"><span style="color:#123456">meeting</span></div>',
        '<style>.a, .b {display:none}</style><span class="b">meeting</span>',
    ],
)
def test_hidden_text_is_left_out_and_noted(hidden):
    mail = html_mail(f"pills {hidden}")
    assert mail.text == "pills"
    assert "hidden: text" in mail.details.splitlines()


@pytest.mark.parametrize(
    "shown",
    [
        '<div style="font-size:0"><span style="font-size:14px">pills</span></div>',
        '<table bgcolor="black"><tr><td><font color="white">pills</font></table>',
        '<span style="opacity:0.9;font-size:0.8em">pills</span>',
    ],
)
def test_text_that_only_looks_hidden_is_read(shown):
    mail = html_mail(shown)
    assert mail.text == "pills"
    assert "hidden" not in mail.details


@pytest.mark.parametrize(
    "raw",
    [
        "pills, and no headers",
        "Content-Type: multipart/mixed; boundary=b\n\npills",
        "Content-Transfer-Encoding: base64\n\ncGls!bHM=\n-- footer",
        b"Content-Type: text/plain; charset=rot13\n\npills",
        "Content-Type: message/rfc822\n\nSubject: inner\n\npills",
        "Subject: \ud800\nDate: 99 Foo 99999\n\npills",
    ],
)
def test_malformed_mail_is_still_read(raw):
    assert "pills" in read_mail(raw).text


def nested(depth):
    return "".join(
        f"Content-Type: multipart/mixed; boundary={n}x\n\n--{n}x\n" for n in range(depth)
    )


@pytest.mark.parametrize(
    ("raw", "limit"),
    [
        (multipart("mixed", *["\nx"] * 1001), "parts"),
        (nested(40), "deep"),
        (nested(400), "deep"),
        ("Content-Type: text/html\n\n" + "<div>" * 20_001, "tags"),
        ("Content-Type: text/html\n\n<a x='>' " + "abc " * 10_000, "attributes"),
    ],
    ids=["parts", "nesting", "deep nesting", "tags", "attributes"],
)
def test_mail_past_a_limit_is_refused_by_name(raw, limit):
    with pytest.raises(UnreadableMail, match=limit):
        read_mail(raw)


def test_damaged_mail_always_gives_text_that_can_be_encoded():
    rng = random.Random(0)
    whole = (
        "From: =?utf-8?Q?A?= <a@b.c>\nDate: Thu, 1 Jan 1970 02:00:00 +0100\n"
        + multipart(
            "mixed",
            "Content-Type: text/html; charset=utf-16\nContent-Transfer-Encoding: base64\n\nAAAA",
            'Content-Type: text/html\n\n<body hidden><p style="color:white">a<i hidden>b',
        )
    ).encode()
    for _ in range(2000):
        damaged = bytearray(whole)
        for _ in range(rng.randint(1, 8)):
            damaged[rng.randrange(len(damaged))] = rng.choice(b"\n 9:=<\xff\xed\x00")
        mail = read_mail(bytes(damaged))
        assert (mail.text + mail.details).encode().decode() == mail.text + mail.details
