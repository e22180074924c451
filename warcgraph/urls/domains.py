"""The domain that a host belongs to."""

import functools

from publicsuffixlist import PublicSuffixList


def domain_of(host: str) -> str:
    """The registrable domain by the Public Suffix List. An IP address or a public suffix is its own domain."""
    name = host.removesuffix(".")
    # By the URL standard, a host that ends in a number is an IPv4 address.
    if ":" in name or name.rpartition(".")[2].isdigit():
        return host
    return _suffix_list().privatesuffix(name) or name or host


@functools.cache
def _suffix_list() -> PublicSuffixList:
    return PublicSuffixList()
