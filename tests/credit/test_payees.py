import pytest

from worker.credit.payees import UNIDENTIFIED, account_of, public_url
from worker.records import Account, Kind


def test_a_named_provider_comes_before_the_url():
    assert account_of("acme", "https://other.com/") == Account(Kind.PROVIDER, "acme")


@pytest.mark.parametrize(
    ("url", "domain"),
    [
        ("https://news.bbc.co.uk/a?b#c", "bbc.co.uk"),
        (" HTTP://WWW.Example.COM.:8080/ ", "example.com"),
        ("https://alice.github.io/post", "alice.github.io"),
        ("https://a.b.unlisted/", "b.unlisted"),
        ("https://www.bücher.de/", "xn--bcher-kva.de"),
        ("https://trusted.com@other.org/", "other.org"),
        ("https://other.org\\@trusted.com/", "other.org"),
        ("www.example.com/page", "example.com"),
        ("example.com:8080/page", "example.com"),
        ("//cdn.example.com/page", "example.com"),
        ("https://support.google.com/answer/1", "google.com"),
        ("https://reddit.co/page", "reddit.co"),
    ],
)
def test_a_url_earns_for_its_registrable_domain(url, domain):
    assert account_of(None, url) == Account(Kind.UNCLAIMED, domain)


@pytest.mark.parametrize(
    "url",
    [
        None,
        "",
        "https://vertexaisearch.cloud.google.com/grounding-api-redirect/AbC",
        "https://www.google.co.uk/url?q=https://example.com",
        "https://t.co/abc",
        "https://example-com.translate.goog/page",
        "https://co.uk/",
        "http://192.0.2.1/page",
        "http://me@0xC0.0.513:8080",
        "https://acme.org:pw@[2001:db8::1]/page",
        "http://localhost/",
        "s3://bucket.name/key",
        "file:///notes.txt",
        "report.pdf",
        "not a url",
    ],
)
def test_a_source_that_names_no_publisher_is_unidentified(url):
    assert account_of(None, url) == UNIDENTIFIED


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://acme.org/a?id=12&v=Xy3", "https://acme.org/a?id=12&v=Xy3"),
        ("https://acme.org/s?q=do+i+have+flu&page=2", "https://acme.org/s?page=2"),
        ("https://acme.org/s?q=%46lu#:~:text=flu", "https://acme.org/s"),
        ("HTTPS://me:secret@acme.org/@me", "HTTPS://acme.org/@me"),
    ],
)
def test_a_provider_sees_its_url_without_the_users_words(url, public):
    assert public_url(url, "Is it flu, at 12?") == public
