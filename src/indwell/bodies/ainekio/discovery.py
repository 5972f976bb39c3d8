"""The DNS-SD record by which a robot finds its gateway."""

import asyncio

from indwell.network import lan_addresses

PATH = "/robot"
SERVICE = "_ainekio._tcp.local."
CHECK_EVERY_S = 10


async def advertise(port: int, instance: str) -> None:
    """Until cancelled. It follows this machine's addresses, which Wi-Fi may bring late or change."""
    from zeroconf import IPVersion, ServiceInfo
    from zeroconf.asyncio import AsyncZeroconf

    while True:
        if not (addresses := lan_addresses()):
            await asyncio.sleep(CHECK_EVERY_S)
            continue
        record = ServiceInfo(
            SERVICE,
            f"Indwell-{instance}.{SERVICE}",
            port=port,
            properties={"protocol": "1", "path": PATH, "transport": "lan", "tls": "0"},
            server=f"indwell-{instance}.local.",
            parsed_addresses=addresses,
        )
        async with AsyncZeroconf(interfaces=addresses, ip_version=IPVersion.V4Only) as responder:
            await (await responder.async_register_service(record))
            while lan_addresses() == addresses:
                await asyncio.sleep(CHECK_EVERY_S)
