"""This machine's ports and addresses."""

import errno
import ipaddress
import os
import socket

import psutil

from indwell.errors import Unavailable


def listen(host: str, port: int, port_option: str = "--port") -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, getattr(errno, "WSAEADDRINUSE", None)):
            raise Unavailable(f"Port {port} is already in use. Stop what uses it, or pass {port_option}.") from error
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise Unavailable(f"Cannot listen on {host} port {port}: {cause}. Check --host and {port_option}.") from error
    except TypeError as error:  # How the socket module refuses a name that it cannot encode.
        raise Unavailable(f"Cannot listen on {host}: no such address. Check --host.") from error
    # Connections inherit this. Without it, a reply's first audio or a stop can wait 40 ms behind what went before.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def lan_addresses() -> list[str]:
    """Its IPv4 addresses, other than loopback."""
    found = (
        each for interface in psutil.net_if_addrs().values() for each in interface if each.family == socket.AF_INET
    )
    return sorted({each.address for each in found if not ipaddress.ip_address(each.address).is_loopback})
