import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest
from support.servers import TOKEN, eventually
from support.sound_server import sound_server


@pytest.fixture
def sound():
    with sound_server("Laptop", "Desk", "Air") as server:
        yield server


class RelayProcess:
    def __init__(self, process):
        self.process = process
        self.states = []
        self.reader = threading.Thread(target=lambda: self.states.extend(map(json.loads, process.stdout)))
        self.reader.start()

    def said(self, words):
        return sum(words in state["message"] for state in list(self.states))

    def until(self, words, times=1):
        eventually(lambda: self.said(words) >= times or self.process.poll() is not None, 120)
        if self.process.poll() is not None:
            self.reader.join()
        assert self.said(words) >= times, self.states


@pytest.fixture
def start_relay():
    with ExitStack() as stack:

        def start(url, *arguments, token=TOKEN):
            command = [sys.executable, "-m", "indwell.relay", url, "--json", *map(str, arguments)]
            process = subprocess.Popen(command, env=os.environ | {"INDWELL_TOKEN": token}, stdout=subprocess.PIPE)
            stack.enter_context(process)
            stack.callback((relay := RelayProcess(process)).reader.join)
            stack.callback(process.kill)
            return relay

        yield start
