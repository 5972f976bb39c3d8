import importlib
import sys
from pathlib import Path

converter, source, target = sys.argv[1:]
importlib.import_module(f"{__package__}.{converter}").convert(Path(source), Path(target))
