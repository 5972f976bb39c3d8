"""Run inside a network namespace: what a robot on the network can reach and find, as the owner chooses."""

import asyncio
import json
import sys
from contextlib import suppress
from pathlib import Path

from zeroconf.asyncio import AsyncServiceBrowser, AsyncZeroconf

from indwell.bodies.roster import Entry, Network
from indwell.network import lan_addresses
from support.bodies import mover_in, until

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


async def gateway(home):
    results = []
    async with mover_in(home, virtual_clock=True) as mover:
        await mover.bodies.add(Entry(id="rex", kind="ainekio", name="Rex", profile="default"))
        for network in (Network(), Network(lan=True), Network(lan=True, advertise=True), Network()):
            await mover.bodies.set_network(network)
            port = mover.bodies.gateway.port
            results.append([await reachable(port), await found(port, 20 if network.advertise else 1.5)])
    return results


async def pairing(home):
    from support.doors import doors_of, knock  # The whole server, which the gateway does without.

    port, results = 8766, {}
    async with doors_of(home, port) as doors:
        (await doors.http.post("/api/bodies", json={"kind": "reachy", "id": "mini"})).raise_for_status()
        results["added"] = await knock(port, host=ADDRESS)
        results["paired here"] = await knock(port, (await doors.pair())["token"], host=ADDRESS)
        paired = await doors.pair(lan=True)
        results["paired for the network"] = await knock(port, paired["token"], host=ADDRESS)
        results["the main port"] = await knock(doors.port, paired["token"], host=ADDRESS)
        results["address"] = paired["setups"][0]["address"]
    async with doors_of(home, port) as doors:
        await until(lambda: doors.door.listener)
        results["restarted"] = await knock(port, paired["token"], host=ADDRESS)
        await doors.http.delete("/api/bodies/den/token")
        await until(lambda: not doors.door.listener)
        results["revoked"] = await knock(port, paired["token"], host=ADDRESS)
    return results


def main(home, scenario="gateway"):
    assert lan_addresses() == [ADDRESS], "this is not the test's own network"
    print(json.dumps(asyncio.run({"gateway": gateway, "pairing": pairing}[scenario](Path(home)))))


main(*sys.argv[1:])
