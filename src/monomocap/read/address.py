"""A stream's address: what FFmpeg may do with it, and how much of it may be shown."""

import ipaddress
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from monomocap.core.errors import InputError

# Each scheme, and the protocols that carry it. None opens a local file, and without itself among them, RTSP follows
# no redirection.
SCHEMES = {
    "rtsp": "tcp",
    "rtsps": "tls,tcp",
    "rtmp": "rtmp,tcp",
    "rtmps": "rtmps,tls,tcp",
    "http": "http,tcp",
    "https": "https,tls,tcp",
    "tcp": "tcp",
    "udp": "udp",
}


@dataclass(frozen=True)
class Address:
    """Passwords and keys hide before the host, in the path and in the query, so only `name` is ever shown."""

    name: str
    """The scheme, host and port."""
    url: str = field(repr=False)
    options: dict[str, str]
    """For FFmpeg: they keep it to this one address."""

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Check an address of the form `scheme://...`."""
        scheme, _, rest = text.strip().partition("://")
        scheme = scheme.lower()
        if scheme not in SCHEMES:
            raise InputError(f"a stream's address must start with one of {', '.join(SCHEMES)}, and then ://")
        url = f"{scheme}://{rest}"
        try:
            parts = urlsplit(url)
            host, _ = parts.hostname, parts.port
        except ValueError:
            raise InputError(
                f"the {scheme} address has no valid host and port; in a password, write / ? # as %2F %3F %23"
            ) from None
        # With an @ further on, what looks like the host may be the start of a password.
        shown = "..." if rest.count("@") > parts.netloc.count("@") else parts.netloc.rpartition("@")[2]
        options = {"protocol_whitelist": SCHEMES[scheme], "rtsp_transport": "tcp", "max_redirects": "0"}
        options |= {"http_proxy": "", "tls_verify": "1"}
        # The FFmpeg in PyAV's wheels does not know where this system keeps its certificates.
        if certificates := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = certificates
        # Left alone, FFmpeg listens on every interface, whichever the address names.
        if scheme == "udp" and host and not _is_multicast(host):
            options["localaddr"] = host
        return cls(f"{scheme}://{shown}", url, options)


def _is_multicast(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_multicast
    return False
