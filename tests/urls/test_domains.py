import pytest

from warcgraph.urls.domains import domain_of


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("www.example.com", "example.com"),
        ("a.b.example.co.uk", "example.co.uk"),
        ("www.example.com.", "example.com"),
        ("docs.project.github.io", "project.github.io"),
        ("a.b.c.ck", "b.c.ck"),
        ("a.www.ck", "www.ck"),
        ("www.xn--85x722f.xn--55qx5d.cn", "xn--85x722f.xn--55qx5d.cn"),
        ("sport.news.example", "news.example"),
        ("co.uk", "co.uk"),
        ("localhost", "localhost"),
        ("192.0.2.7", "192.0.2.7"),
        ("[2001:db8::1]", "[2001:db8::1]"),
        ("1.2.example.com", "example.com"),
    ],
)
def test_domains_follow_the_public_suffix_list(host, domain):
    assert domain_of(host) == domain
