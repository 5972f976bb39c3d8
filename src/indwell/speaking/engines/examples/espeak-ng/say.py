"""Reads one line from standard input, and writes it as a WAV file to standard output."""

import subprocess
import sys

WORDS_A_MINUTE = "160"

# Between double brackets, espeak-ng would read the text as phoneme codes.
text = sys.stdin.buffer.read().replace(b"[", b"(").replace(b"]", b")")
command = ["espeak-ng", "--stdin", "--stdout", "-b", "1", "-s", WORDS_A_MINUTE, "-v", sys.argv[1]]
sys.exit(subprocess.run(command, input=text, check=False).returncode)
