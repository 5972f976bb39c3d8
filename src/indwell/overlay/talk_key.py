"""Whether the push-to-talk key is down, whichever window has the focus. No other key is kept."""

import os
import sys
from collections.abc import Callable

from indwell.errors import BadInput, Unavailable

# Each name is pynput's, with the X11 keys that count as it. Keys that type a letter are left out.
_KEYSYMS = {
    **{f"f{number}": (f"F{number}",) for number in range(1, 21)},
    **{name: (name.title(),) for name in ("pause", "scroll_lock", "insert", "home", "end", "menu")},
    "space": ("space",),
    "ctrl": ("Control_L", "Control_R"),
    "alt": ("Alt_L", "Alt_R"),
    "shift": ("Shift_L", "Shift_R"),
    "ctrl_r": ("Control_R",),
    "alt_r": ("Alt_R",),
    "shift_r": ("Shift_R",),
}


def parse(chord: str) -> list[str]:
    """The names in a chord such as `Ctrl+Space`."""
    names = [part.strip().lower().replace("-", "_").replace(" ", "_") for part in chord.split("+")]
    if not _KEYSYMS.keys() >= set(names):
        others = ", ".join(name for name in _KEYSYMS if not name[1:].isdigit())
        raise BadInput(f"'{chord}' cannot be the talk key. Give --key one of f1 to f20, {others}, or join them with +.")
    return names


def watch(chord: str) -> Callable[[], bool]:
    """A function that says whether all of the chord is down."""
    return (_watch_x11 if sys.platform == "linux" else _watch_natively)(parse(chord))


def _missing(chord: list[str]) -> Unavailable:
    return Unavailable(f"This keyboard has no {'+'.join(chord)}. Choose another talk key with --key.")


def _watch_x11(chord: list[str]) -> Callable[[], bool]:
    from Xlib import XK
    from Xlib.display import Display
    from Xlib.error import DisplayError

    try:
        display = Display(os.environ.get("DISPLAY", ""))
    except DisplayError as error:
        raise Unavailable("The talk key needs X11 or XWayland. Choose Hands-free in the menu.") from error
    codes = [{display.keysym_to_keycode(XK.string_to_keysym(key)) for key in _KEYSYMS[name]} - {0} for name in chord]
    if not all(codes):
        raise _missing(chord)

    def is_down() -> bool:
        down = int.from_bytes(bytes(display.query_keymap()), "little")
        return all(any(down >> code & 1 for code in either) for either in codes)

    return is_down


def _watch_natively(chord: list[str]) -> Callable[[], bool]:
    from pynput.keyboard import Key, Listener

    if not Key.__members__.keys() >= set(chord):
        raise _missing(chord)
    keys = [{Key.__members__.get(name + side) for side in ("", "_l", "_r")} - {None} for name in chord]
    down: set[object] = set()

    def press(key: object) -> None:
        if any(key in either for either in keys):
            down.add(key)

    Listener(on_press=press, on_release=lambda key: down.discard(key)).start()
    return lambda: all(either & down for either in keys)
