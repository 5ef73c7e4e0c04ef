from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.render.camera import frame
from studio.render.colours import DARK, LIGHT, THEMES, mixed, rgb
from studio.render.lettering import lettering
from studio.render.panel import END_PAUSE, Panel, duration, score_at
from studio.render.readouts import instruments
from studio.render.scene import Scene
from studio.task import HEIGHT, STEPS_PER_SECOND, WIDTH, Outcome

SIZE = (640, 360)


def pixels(scene):
    width, height = scene.size
    return np.array(scene.pixels).reshape(height, width, 4)[..., 2::-1].astype(np.int16)


def picture(panels, time, size=SIZE, colours=DARK):
    scene = Scene(panels, size, colours)
    scene.draw(time)
    return pixels(scene)


def arrangements(flights):
    fitness = tuple(flight.score for flight in flights)
    return [
        [Panel(flights[0], "alone")],
        [Panel(flights[1], "You", flights[:1], "ghost", prompt="Press a key")],
        [Panel(flights[0], "fleet", tuple(flights[1:]), fitness=fitness)],
        [Panel(flight, "one of two") for flight in flights[:2]],
        [Panel(flight, "one of three") for flight in flights[:3]],
        [Panel(flight, "one of four") for flight in flights[3:7]],
    ]


@given(kind=st.integers(0, 5), times=st.lists(st.floats(0, 300), min_size=2, max_size=5))
def test_a_moment_looks_the_same_however_it_is_reached(flights, kind, times):
    panels = arrangements(flights)[kind]
    scene = Scene(panels, SIZE, DARK)
    scene.draw(times[0])
    for time in times[1:]:
        before, boxes = pixels(scene), scene.draw(time)
        unreported = pixels(scene) != before
        for x, y, width, height in boxes:
            unreported[y : y + height, x : x + width] = False
        assert not unreported.any()
    assert np.array_equal(pixels(scene), picture(panels, times[-1]))


@given(
    kind=st.integers(0, 5),
    size=st.tuples(st.integers(160, 1300), st.integers(90, 900)),
    colours=st.sampled_from([DARK, LIGHT]),
    density=st.sampled_from([1, 1.25, 2]),
    share=st.floats(0, 1),
)
def test_any_size_is_filled(flights, kind, size, colours, density, share):
    panels = arrangements(flights)[kind]
    scene = Scene(panels, size, colours, density)
    scene.draw(share * duration(panels))
    assert set(scene.pixels[3::4]) == {255}
    for x, y, width, height in scene.boxes:
        assert pixels(scene)[y : y + height, x : x + width].std() > 5


@given(count=st.integers(1, 4), size=st.tuples(st.integers(160, 4000), st.integers(90, 2200)))
def test_panels_keep_apart_and_hold_their_flights(flights, count, size):
    panels = [Panel(flight) for flight in flights[:count]]
    boxes, camera = frame(panels, size, gap=2)
    assert len(boxes) == count
    for (x, y, w, h), (x2, y2, *_) in combinations(boxes, 2):
        assert x + w <= x2 or y + h <= y2
    assert camera.row(HEIGHT) > 0
    for panel in panels:
        columns = camera.column(panel.flight.poses[:, 0, 0].clip(0, WIDTH))
        assert 0 < columns.min() <= columns.max() < camera.size[0]
        assert camera.row(panel.flight.terrain.min()) < camera.size[1]


@pytest.mark.parametrize("time", [20, 60.5, 150])
def test_the_lander_is_drawn_where_it_is(landing, time):
    _, camera = frame([Panel(landing)], SIZE, 0)
    x, y, _ = landing.poses[int(time) : int(time + 1.5), 0].mean(axis=0)
    column, row = camera.point(x, y - 0.15)
    red, _, blue = picture([Panel(landing)], time)[round(row), round(column)]
    assert red > blue + 100  # its gold foil


def test_it_moves_between_steps(landing):
    panels = [Panel(landing)]
    assert not np.array_equal(picture(panels, 50), picture(panels, 50.5))


def test_flames_follow_the_throttle(landing):
    def fire(main, side):
        power = np.tile((main, side), (landing.steps + 1, 1))
        return picture([Panel(replace(landing, power=power))], 40)[40:300]

    def flame_columns(main, side):
        return np.nonzero((fire(main, side) - fire(0, 0))[..., 0] > 150)[1]

    assert len(flame_columns(1, 0)) > 1.2 * len(flame_columns(0.5, 0)) > 0
    assert (
        flame_columns(0, 1).max() < flame_columns(0, -1).min()
    )  # Exhaust leaves opposite the push.


@pytest.mark.parametrize("colours", THEMES.values(), ids=THEMES)
def test_the_ending_shows_in_its_colour_and_only_at_the_end(landing, crash, colours):
    for flight in landing, crash:
        for time, shown in (flight.steps - 1, False), (flight.steps + END_PAUSE, True):
            middle = picture([Panel(flight)], time, colours=colours)[100:200, 200:440]
            assert (middle == rgb(colours.outcome(flight.outcome))).all(axis=2).any() == shown


def test_readouts_agree_with_the_flight(landing):
    def reading(name, step):
        return float(dict(instruments(landing, step))[name].split()[0].replace("−", "-"))

    climb = (landing.poses[60, 0, 1] - landing.poses[59, 0, 1]) * STEPS_PER_SECOND
    assert reading("CLIMB", 60) == pytest.approx(climb, abs=0.15)
    assert reading("HEIGHT", landing.steps) == 0
    assert reading("TIME", 100) == 2
    assert score_at(landing, landing.steps + END_PAUSE) == pytest.approx(landing.score)


@given(text=st.text(max_size=300))
def test_any_caption_fits_its_room(text):
    assert lettering(text, 15, DARK.text, room=120).get_width() <= 120


def test_colours_mix_and_grade():
    assert mixed("#000000", "#ff8040", 0.5) == "#804020"
    assert [DARK.graded(share) for share in (-1, 2)] == [DARK.ramp[0], DARK.ramp[-1]]
    assert len({LIGHT.outcome(outcome) for outcome in Outcome}) == len(Outcome)


def test_a_misfire_shows_at_its_engine_for_a_moment(landing):
    lost = np.zeros_like(landing.power)
    sound = replace(landing, lost_power=lost.copy())
    lost[40, 0] = 1
    failed = replace(landing, lost_power=lost)
    [_], camera = frame([Panel(landing, "")], SIZE, 2)
    column, row = map(int, camera.point(*landing.poses[40, 0, :2]))

    def change(time):
        return np.abs(picture([Panel(failed, "")], time) - picture([Panel(sound, "")], time))

    assert not change(39).any()
    assert change(41)[row : row + 30, column - 15 : column + 15].max() > 60
    assert change(90)[:, -150:].any() and not change(90)[:, :-150].any()  # Only the count stays.
