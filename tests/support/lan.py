"""Run inside a network namespace: for each choice of network, whether a robot can reach and find the gateway."""

import asyncio
import json
import sys
from contextlib import suppress
from pathlib import Path

from zeroconf.asyncio import AsyncServiceBrowser, AsyncZeroconf

from indwell.bodies.roster import Entry, Network
from indwell.network import lan_addresses
from support.bodies import mover_in

ADDRESS, SERVICE = "10.9.8.1", "_ainekio._tcp.local."


async def reachable(port):
    with suppress(ConnectionRefusedError):
        (await asyncio.open_connection(ADDRESS, port))[1].close()
        return True
    return False


async def found(port, timeout_s):
    names = asyncio.Queue()
    async with (
        AsyncZeroconf(interfaces=[ADDRESS]) as browser,
        AsyncServiceBrowser(browser.zeroconf, SERVICE, [lambda name, **_: names.put_nowait(name)]),
    ):
        with suppress(TimeoutError):
            record = await browser.async_get_service_info(SERVICE, await asyncio.wait_for(names.get(), timeout_s))
            assert (record.parsed_addresses(), record.port) == ([ADDRESS], port)
            return record.decoded_properties
    return None


async def main():
    assert lan_addresses() == [ADDRESS], "this is not the test's own network"
    results = []
    async with mover_in(Path(sys.argv[1]), virtual_clock=True) as mover:
        await mover.bodies.add(Entry(id="rex", kind="ainekio", name="Rex", profile="default"))
        for network in (Network(), Network(lan=True), Network(lan=True, advertise=True), Network()):
            await mover.bodies.set_network(network)
            port = mover.bodies.gateway.port
            results.append([await reachable(port), await found(port, 20 if network.advertise else 1.5)])
    print(json.dumps(results))


asyncio.run(main())
