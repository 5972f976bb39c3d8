"""What runs in a voice's child process. The main process must not import the phonemizer, which is GPL."""
