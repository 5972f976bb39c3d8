"""A frameless window that exists, for the pointer, only where the character is."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QMouseEvent, QRegion, QScreen
from PySide6.QtWebEngineCore import QWebEnginePage
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QVBoxLayout, QWidget

from indwell.overlay.input_shape import InputShape
from indwell.overlay.placement import Area, Screen, Spot, place, spot_of

Outline = Sequence[Sequence[float]]
"""Rectangles, as x, y, width and height."""
PADDING = 10
"""The character moves between one outline and the next."""
_FLAGS = (
    Qt.WindowType.Tool
    | Qt.WindowType.FramelessWindowHint
    | Qt.WindowType.WindowStaysOnTopHint
    | Qt.WindowType.NoDropShadowWindowHint
    | Qt.WindowType.WindowDoesNotAcceptFocus
)


class OverlayWindow(QWidget):
    pressed = Signal()
    dragged = Signal(object)
    """With the `Spot` at which the user left it."""
    menu_wanted = Signal(QPoint)

    def __init__(self, page: QWebEnginePage) -> None:
        super().__init__(None, _FLAGS)
        self.setWindowTitle("Indwell overlay")
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose)
        view = QWebEngineView(page, self)
        view.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        view.setAcceptDrops(False)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(view)
        self._grip: QPoint | None = None
        self._moved = False
        self._input_shape = InputShape.of(self)

    def put(self, spot: Spot, width: int, height: int) -> None:
        if screens := _screens():
            area = place(spot, width, height, screens)
            self.setFixedSize(area.width, area.height)  # Tiling desktops leave a window of fixed size floating.
            self.move(area.x, area.y)

    def shape(self, character: Outline, words: Outline, *, clickable: bool) -> None:
        if self._input_shape:
            self._input_shape.set(_region(character if clickable else []))
            return
        # A mask has to take in all that is drawn.
        if (mask := _region([*character, *words])) != self.mask():
            self.setMask(mask)
        window, flag = self.windowHandle(), Qt.WindowType.WindowTransparentForInput
        if clickable == bool(window.flags() & flag):
            window.setFlag(flag, not clickable)  # Changing the widget's own flags would hide it.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.pressed.emit()
            # Wayland lets only the desktop move a window. Elsewhere that would hide the end of the drag.
            by_desktop = QGuiApplication.platformName() == "wayland" and self.windowHandle().startSystemMove()
            self._grip = None if by_desktop else event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None and event.buttons() & Qt.MouseButton.LeftButton:
            self.move(event.globalPosition().toPoint() - self._grip)
            self._moved = True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._moved and self._grip is not None:
            corner = event.globalPosition().toPoint() - self._grip
            self.dragged.emit(spot_of(Area(corner.x(), corner.y(), self.width(), self.height()), _screens()))
        self._grip, self._moved = None, False

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_wanted.emit(event.globalPos())


def _region(outline: Outline) -> QRegion:
    region = QRegion(0, 0, 1, 1)  # An empty one would be taken for none at all.
    for x, y, width, height in outline:
        region = region.united(
            QRectF(x, y, width, height).toAlignedRect().adjusted(-PADDING, -PADDING, PADDING, PADDING)
        )
    return region


def _screens() -> list[Screen]:
    """The primary one comes first."""

    def described(screen: QScreen) -> Screen:
        monitor = " ".join(filter(None, (screen.manufacturer(), screen.model(), screen.serialNumber())))
        room = screen.availableGeometry()
        return Screen(monitor, screen.name(), Area(room.x(), room.y(), room.width(), room.height()))

    return [described(screen) for screen in QGuiApplication.screens()]
