"""Tell, restart, ask: whether the companion answers from memory, and admits what it does not know.

Each line of a scenario file has the messages to `say`, the question to `ask`, strings of which the reply must hold one
(`expect`; none when the right answer is "I don't know"), and strings that it must not hold (`reject`).
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import harness

from indwell.languages.memory_words import load_memory_words

SHIPPED = Path(__file__).with_name("scenarios.jsonl")


def is_right(scenario: dict[str, Any], reply: str, language: str) -> bool:
    phrases = load_memory_words(language).phrases
    wanted = scenario["expect"] or [phrases.unknown, phrases.unsure, phrases.nothing_then]
    held = {text for text in [*wanted, *scenario["reject"]] if text.lower() in reply.lower()}
    return bool(held) and held.isdisjoint(scenario["reject"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", type=Path, nargs="?", default=SHIPPED)
    parser.add_argument("--language", default="en")
    arguments = parser.parse_args()
    scenarios, right = harness.rows_of(arguments.scenarios), 0
    with tempfile.TemporaryDirectory() as folder:
        (home := Path(folder)).joinpath("config.toml").write_text(f'language = "{arguments.language}"')
        tokens = [harness.profile_token(home, f"p{number}") for number in range(len(scenarios))]
        with harness.indwell(home) as server:
            for scenario, token in zip(scenarios, tokens, strict=True):
                with server.client(token) as client:
                    for message in scenario["say"]:
                        client.post("/api/turns", json={"text": message})
        with harness.indwell(home) as server:
            for scenario, token in zip(scenarios, tokens, strict=True):
                with server.client(token) as client:
                    client.delete("/api/conversation")
                    reply = client.post("/api/turns", json={"text": scenario["ask"]}).json()["shown"]
                right += (passed := is_right(scenario, reply, arguments.language))
                print("right" if passed else f"WRONG {scenario['say']}", scenario["ask"], "=>", reply)
    print(f"{right} of {len(scenarios)} right. Read the wrong ones for invented facts.")


if __name__ == "__main__":
    main()
