"""Restrict the IP addresses that untrusted links can reach (server-side request forgery)."""

import ipaddress
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

import requests

_NAT64_NETWORK = ipaddress.ip_network("64:ff9b::/96")


def parse_host(url: str) -> str | None:
    """Return the host of `url` as requests normalizes it, or None if `url` is not http(s)."""
    try:
        parts = urlsplit(requests.Request("GET", url).prepare().url or "")
    except ValueError:
        return None
    return parts.hostname if parts.scheme in ("http", "https") else None


def is_loopback(host: str | None) -> bool:
    """Return True if `host` is "localhost" or a loopback IP address. It is not resolved."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_public(address: str) -> bool:
    """Return True if the IP `address`, or the IPv4 address that it embeds, is global unicast."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        nat64_ipv4 = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64_NETWORK else None
        if embedded_ipv4 := ip.ipv4_mapped or ip.sixtofour or nat64_ipv4:
            return is_public(str(embedded_ipv4))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def resolve_host(host: str, port: int | None = None) -> list[str]:
    """Return the distinct IP addresses of `host`, or an empty list if the DNS look-up fails."""
    try:
        records = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        return []
    return list(dict.fromkeys(str(socket_address[0]) for *_, socket_address in records))


def resolve_private_hosts(hosts: Iterable[str | None]) -> set[str]:
    """Return "HOST ADDRESS" for each address of those `hosts` that have no public address.

    An entry includes the address, so that the owner of a public feed cannot reach a private
    address by changing a DNS record later.
    """
    addresses_by_host = {host: resolve_host(host) for host in set(hosts) if host}
    return {
        f"{host} {address}"
        for host, addresses in addresses_by_host.items()
        if not any(map(is_public, addresses))
        for address in addresses
    }


@dataclass(frozen=True)
class AddressPolicy:
    """The addresses that a request may connect to: public ones, and those of trusted hosts.

    Attributes:
        trusted_hosts: "HOST ADDRESS" entries from `resolve_private_hosts`.
        source_host: A host that the user named. If the request goes through a proxy, this host
            is allowed even when only the proxy can resolve it.
    """

    trusted_hosts: frozenset[str] = frozenset()
    source_host: str | None = None

    def is_allowed(self, host: str, address: str) -> bool:
        """Return True if a request for `host` may connect to the IP `address`."""
        return is_public(address) or f"{host} {address}" in self.trusted_hosts
