import importlib
import sys
from pathlib import Path

from indwell.models import child

name, source, target = sys.argv[1:]
converter = importlib.import_module(f"{__package__}.{name}")
child.exit_with_parent()  # Left running, it would write into the folder that the next start is filling.
converter.convert(Path(source), Path(target))
