import pytest
from hypothesis import given
from hypothesis import strategies as st

from indwell.overlay.placement import Area, Screen, Spot, place, spot_of
from indwell.overlay.preferences import Preferences

LAPTOP = Screen("Acme Panel", "eDP-1", Area(0, 30, 1920, 1050))
LEFT = Screen("Acme Wide 77", "DP-1", Area(-2560, -200, 2560, 1440))
ON_LEFT = Area(-1430, 320, 300, 400)


def test_a_window_returns_to_where_it_was():
    assert place(spot_of(ON_LEFT, [LAPTOP, LEFT]), 300, 400, [LAPTOP, LEFT]) == ON_LEFT


def test_it_follows_its_monitor_to_another_socket_side_and_scale():
    moved = Screen(LEFT.monitor, "HDMI-1", Area(1920, 0, 1280, 720))
    stranger = Screen("Other", LEFT.socket, LEFT.area)
    assert place(spot_of(ON_LEFT, [LAPTOP, LEFT]), 300, 400, [LAPTOP, stranger, moved]) == Area(2410, 160, 300, 400)


@pytest.mark.parametrize("monitor", ["", "Twin"])
def test_monitors_that_look_alike_are_told_apart_by_their_sockets(monitor):
    screens = [Screen(monitor, each.socket, each.area) for each in (LAPTOP, LEFT)]
    assert place(spot_of(ON_LEFT, screens), 300, 400, screens) == ON_LEFT


def test_without_its_monitor_it_takes_the_same_spot_on_the_first():
    assert place(spot_of(ON_LEFT, [LAPTOP, LEFT]), 300, 400, [LAPTOP]) == Area(810, 355, 300, 400)


@given(st.builds(Area, *[st.integers(-9000, 9000)] * 2, *[st.integers(1, 4000)] * 2))
def test_it_always_lands_wholly_on_a_screen(window):
    spot = spot_of(window, [LAPTOP, LEFT])
    room, area = (
        (LEFT if spot.socket == LEFT.socket else LAPTOP).area,
        place(spot, window.width, window.height, [LAPTOP, LEFT]),
    )
    assert room.x <= area.x <= room.x + room.width - area.width
    assert room.y <= area.y <= room.y + room.height - area.height


def test_a_spot_edited_out_of_range_is_brought_back():
    assert place(Spot(across=7, down=-1), 300, 400, [LAPTOP]) == Area(1620, 30, 300, 400)


@pytest.mark.parametrize("text", ["", "[]", '{"version": 2, "size": "small"}', '{"spot": {"across": NaN}}'])
def test_a_file_that_cannot_be_used_costs_only_the_choices(tmp_path, caplog, text):
    (file := tmp_path / "overlay.json").write_text(text)
    assert Preferences.load(file) == Preferences()
    assert str(file) in caplog.text
