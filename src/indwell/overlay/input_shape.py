"""X11 can limit where a window takes clicks without cutting what it draws. Qt has no way to ask for that."""

from typing import Any

from PySide6.QtGui import QGuiApplication, QRegion, QTransform
from PySide6.QtWidgets import QWidget


class InputShape:
    def __init__(self, widget: QWidget) -> None:
        from Xlib.display import Display

        self._widget = widget
        self._display = Display()
        # Qt replaces its window when it begins to draw a page, and a shape can be sent just then.
        self._display.set_error_handler(lambda *_: None)

    @classmethod
    def of(cls, widget: QWidget) -> "InputShape | None":
        """None without a compositor, where all of the window that is not cut away is black."""
        if QGuiApplication.platformName() != "xcb":
            return None
        from Xlib.error import DisplayError

        try:
            shape = cls(widget)
        except DisplayError:
            return None
        compositor = shape._display.get_atom(f"_NET_WM_CM_S{shape._display.get_default_screen()}")
        return shape if shape._display.get_selection_owner(compositor) else None

    def set(self, region: QRegion) -> None:
        """Sent even if unchanged: a window manager can miss a shape that was set before it framed the window."""
        from Xlib.ext import shape

        scale = self._widget.devicePixelRatio()
        # Both libraries' type hints leave out what is used here.
        scaled: Any = QTransform.fromScale(scale, scale).map(region)
        window: Any = self._display.create_resource_object("window", self._widget.winId())
        window.shape_rectangles(shape.SO.Set, shape.SK.Input, 0, 0, 0, [each.getRect() for each in scaled])
        self._display.flush()
