"""The guard on webhook addresses, as a pure function. Nothing is sent to any of these."""

from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerage_domain.errors import InvalidArgument
from peerage_gateway.webhooks.addresses import check_url, is_allowed

PRIVATE = ["127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "192.0.0.8"]
PRIVATE += ["::1", "fd12::1", "fec0::1", "::10.0.0.1", "64:ff9b:1::1", "2001::1", "240.0.0.1"]
NEVER = ["169.254.0.7", "fe80::1", "0.0.0.0", "::", "224.0.0.1", "ff02::1", "::ffff:169.254.0.7"]


@pytest.mark.parametrize("address", PRIVATE)
def test_a_private_address_needs_the_operators_consent(address):
    assert not is_allowed(address, allow_private=False)
    assert is_allowed(address, allow_private=True)


@pytest.mark.parametrize("address", NEVER)
def test_link_local_multicast_and_unspecified_addresses_are_never_allowed(address):
    assert not is_allowed(address, allow_private=True)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f:cb07::1"])
def test_a_public_address_is_allowed(address):
    assert is_allowed(address, allow_private=False)


@given(st.ip_addresses(v=4), st.booleans())
def test_an_ipv4_address_is_judged_the_same_inside_an_ipv6_one(address, allow_private):
    six_to_four = IPv6Address(0x2002 << 112 | int(address) << 80)
    forms = (address, f"::ffff:{address}", f"64:ff9b::{address}", six_to_four)

    assert len({is_allowed(str(form), allow_private=allow_private) for form in forms}) == 1


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "empty"),
        ("ftp://hooks.example/x", "http"),
        ("hooks.example/x", "http"),
        ("https:///x", "host"),
        ("https://hooks.example:99999", "port"),
        ("https://[::1/x", "malformed"),
        ("https://hooks.example/a\r\nb", "control"),
        ("https://hooks.example@10.0.0.1/", "public"),
        ("http://[::ffff:10.0.0.1]/", "public"),
        ("https://hooks.example/" + "x" * 2048, "at most"),
    ],
    ids=range(10),
)
def test_a_bad_url_is_refused_with_its_cause(url, cause):
    with pytest.raises(InvalidArgument, match=cause):
        check_url(url, allow_private=False)
