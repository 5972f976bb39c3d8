"""`indwell relay`. It is defined beside the relay, which also runs without the rest of Indwell."""

from indwell.relay.command import relay as relay
