"""This machine's ports and addresses."""

import errno
import ipaddress
import os
import socket

import psutil

from indwell.errors import Unavailable


def listen(host: str, port: int, port_option: str = "--port") -> socket.socket:
    """`port_option` is the command-line option, or the key in config.toml, that chooses another port."""
    is_flag = port_option.startswith("-")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, getattr(errno, "WSAEADDRINUSE", None)):
            remedy = f"pass {port_option}" if is_flag else f"set {port_option} in config.toml and start Indwell again"
            raise Unavailable(f"Port {port} is already in use. Stop what uses it, or {remedy}.") from error
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        check = f"--host and {port_option}" if is_flag else f"{port_option} in config.toml"
        raise Unavailable(f"Cannot listen on {host} port {port}: {cause}. Check {check}.") from error
    except TypeError as error:  # How the socket module refuses a name that it cannot encode.
        raise Unavailable(f"Cannot listen on {host}: no such address. Check --host.") from error
    # Connections inherit this. Without it, a reply's first audio or a stop can wait 40 ms behind what went before.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_text(host: str, port: int) -> str:
    """As in a URL."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def lan_addresses() -> list[str]:
    """Its IPv4 addresses, other than loopback. Those that are usual on a home network come first."""
    found = (
        each for interface in psutil.net_if_addrs().values() for each in interface if each.family == socket.AF_INET
    )
    addresses = {each.address for each in found if not ipaddress.ip_address(each.address).is_loopback}
    return sorted(addresses, key=lambda each: (not each.startswith("192.168."), not each.startswith("10."), each))
