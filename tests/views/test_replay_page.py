"""The page, in headless Chromium."""

import html
import os
import shutil
from functools import cache
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from helpers import DATA
from playwright.sync_api import expect, sync_playwright
from relay import MARKUP, Relay, Undrawn, played

import jaxmarl
from jaxmarl.evaluation.evaluate import Request, one_game
from jaxmarl.evaluation.players import Player
from jaxmarl.evaluation.recording import record
from jaxmarl.rl import Policy, no_memory
from jaxmarl.views.replay_page import as_page

BROWSER = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
NAME = "</script><b>x"
DESK, LAPTOP, PHONE, PHONE_ON_ITS_SIDE = (1280, 720), (1024, 560), (390, 720), (844, 340)

pytestmark = pytest.mark.skipif(BROWSER is None and not os.environ.get("CI"), reason="it needs Chromium")


def stored(algo, **settings):
    return one_game(Request(run=str(DATA / "format_1" / algo), devices=1, **settings))


def arena():
    longer = {"max_ticks": 600, "levels": [{"width": 1500, "height": 1500, "clusters": [[2, 50]]}]}
    return stored("ppo", env=longer)._replace(names=[NAME, "random"])


def building(env):
    """Every drone builds whenever it can, and otherwise stays."""
    build, stay = map(env.action_names.index, ("build 1m", "stay"))

    def act(carry, obs, key):
        return carry, jnp.where(obs.mask[..., build], build, stay)

    return record(env, [("builder", Player(policy_of=lambda shared: Policy(no_memory, act)))], seed=0)


def builders_game(name, blue, orange, **settings):
    drones = [{"player": 0, "y": 0, **blue}, {"player": 1, "y": 0, **orange}]
    level = {"width": 1500, "height": 1500, "clusters": [[1, 10]], "drones": drones}
    return building(jaxmarl.make(name, opponent=None, levels=[level], max_drones=3, **settings))


GAMES = {
    "arena": arena,
    "champion": lambda: one_game(Request(run="champion", opponent=("idle",), env={"max_ticks": 50}, devices=1)),
    "qmix": lambda: stored("qmix"),
    "iql": lambda: stored("iql"),
    "relay": lambda: played(Relay(wins=(0, 1))),
    "undrawn": lambda: played(Undrawn(truncates=True, team_of=(0, 0), rewards=(1, 1))),
    "siege": lambda: builders_game(
        "arena", {"modules": "3s3c4p", "x": -100, "resources": 21}, {"modules": "1m3p", "x": 150}, max_ticks=900
    ),
    "wealth": lambda: builders_game(
        "allied_wealth", {"modules": "3s3c", "x": -600, "resources": 21}, {"modules": "1s", "x": 600}, max_ticks=400
    ),
}


@cache
def game(name):
    return GAMES[name]()


@cache
def markup(name):
    return as_page(game(name)).decode()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens some markup as a file. The test fails if that complains, or asks for anything else."""
    pages, addresses, complaints, requests = [], [], [], []

    def visit(text, size=DESK):
        touch = size in (PHONE, PHONE_ON_ITS_SIDE)
        viewport = {"width": size[0], "height": size[1]}
        page = browser.new_page(offline=True, viewport=viewport, has_touch=touch, is_mobile=touch)
        page.set_default_timeout(10_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        file = Path(f"{len(pages)}.html").absolute()
        file.write_text(text, "utf-8")
        pages.append(page)
        addresses.append(file.as_uri())
        page.goto(file.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert complaints == []
    assert [url for url in requests if not url.startswith("blob:")] == addresses


@pytest.fixture
def watch(visit):
    def watch(name, size=DESK):
        page = visit(markup(name), size)
        expect(page.locator("#step")).to_contain_text("Step 0 of")
        return page

    return watch


@pytest.fixture
def page(watch):
    return watch("arena")


def picture(page, canvas="stage"):
    return page.evaluate("id => document.getElementById(id).toDataURL()", canvas)


def pixels_of(page, colour, canvas="stage"):
    """int [K, 2]: where on the screen a canvas has about that colour, which may be a pale one's with its opacity."""
    found = page.evaluate(
        """([id, colour]) => {
            const canvas = document.getElementById(id);
            const { left, top } = canvas.getBoundingClientRect();
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
            copy.drawImage(canvas, 0, 0);
            const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
            const found = [];
            for (let i = 0; i < data.length / 4; i++) {
                if (colour.every((part, k) => Math.abs(data[4 * i + k] - part) < 12))
                    found.push(left + (i % canvas.width), top + Math.floor(i / canvas.width));
            }
            return found.join(' ');
        }""",
        [canvas, list(bytes.fromhex(colour[1:]))],
    )
    return np.array(found.split(), float).reshape(-1, 2)


def blue_drone(page):
    return pixels_of(page, "#4da3ff")[0].tolist()


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def go_to(page, step):
    press(page, "Home", *["Shift+ArrowRight"] * (step // 10), *["ArrowRight"] * (step % 10))


def touch(page, *fingers):
    """Each finger goes from one point to another, all at once."""
    device = page.context.new_cdp_session(page)
    for share in np.linspace(0, 1, 7):
        places = [np.add(start, share * np.subtract(end, start)) for start, end in fingers]
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
        device.send("Input.dispatchTouchEvent", {"type": "touchMove" if share else "touchStart", "touchPoints": points})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def panel(page):
    return page.inner_text("aside")


def test_what_a_user_wrote_stays_text(page, watch):
    expect(page.locator("h1")).to_contain_text(f"{NAME} against Orange: random")
    assert NAME in page.title()
    assert page.locator("h1 b").count() == 0
    page = watch("relay")
    press(page, "u")
    for part in ("#caption", "#unit-status", "#choice-name", "#actions", "#reason"):
        assert MARKUP in page.text_content(part)
    assert page.locator("img").count() == 0


def test_it_plays_to_the_end_and_pauses(page):
    page.click("#play")
    expect(page.locator("#step")).not_to_have_text("Step 0 of 60")
    page.click("#play")
    paused = page.text_content("#step")
    page.wait_for_timeout(500)
    assert page.text_content("#step") == paused
    press(page, "+", "+", "+", "Space")
    expect(page.locator("#step")).to_have_text("Step 60 of 60")  # within 5 s, where the usual speed takes 12
    expect(page.locator("#ending")).to_be_visible()
    expect(page.locator("#play")).to_have_accessible_name("Play")


def test_the_timeline_and_the_keys_move_through_the_game(page):
    start = picture(page)
    page.click("#scrub")  # in its middle
    expect(page.locator("#step")).to_have_text("Step 30 of 60")
    assert picture(page) != start
    for key, step in (("ArrowRight", 31), ("Shift+ArrowLeft", 21), ("End", 60), ("Home", 0), ("ArrowLeft", 0)):
        page.keyboard.press(key)
        assert page.text_content("#step") == f"Step {step} of 60"
    assert picture(page) == start


def test_clicking_a_unit_shows_its_probabilities_and_value(page):
    page.mouse.click(*blue_drone(page))
    expect(page.locator("#unit-name")).to_have_text("Blue drone 1s2m1c1p #1")
    expect(page.locator("#unit-status")).to_contain_text("shield 7 of 7")
    expect(page.locator("#value-owner")).to_have_text("Blue team's value")
    figures = page.locator("#actions tr:not(.illegal) td:last-child").all_text_contents()
    assert sum(int(figure.strip("<>%")) for figure in figures) == pytest.approx(100, abs=4)
    assert page.locator("#actions .chosen td").first.text_content() == page.text_content("#choice-name")
    page.keyboard.press("Escape")
    expect(page.locator("#unit-name")).to_have_text("No unit selected")


def test_either_sides_fog_hides_the_other(page):
    pictures = {picture(page)}
    for side in ("Blue", "Orange"):
        page.keyboard.press("f")
        pictures.add(picture(page))
        for _ in range(2):
            page.keyboard.press("u")
            assert page.text_content("#unit-name").startswith(side)
    assert len(pictures) == 3


def test_a_dead_drone_stays_dead_when_another_has_its_slot(watch):
    drones = [moment.state.drones for moment in game("siege").moments]
    born, died, replaced = (1 + np.flatnonzero(np.diff([each.alive[0, 2] for each in drones])))[:3].tolist()
    ordered = [each.vacant[0, 2] for each in drones].index(False)
    page = watch("siege")
    go_to(page, born)
    press(page, "u", "u", "u")
    assert page.text_content("#unit-name") == "Blue drone 1m #3"
    go_to(page, replaced)
    assert page.text_content("#unit-name") == "Blue drone 1m #3"
    assert page.inner_text("#absence") == f"It died at step {died}."
    assert "hull" not in page.inner_text("#unit")
    page.click("#find")
    assert page.text_content("#step").startswith(f"Step {died - 1} of")
    assert "hull" in page.inner_text("#unit")
    press(page, "Home")
    assert page.inner_text("#absence") == f"It is not in the game yet. It appears at step {ordered}."
    go_to(page, replaced)
    press(page, "u", "u", "u")
    assert page.text_content("#unit-name") == "Blue drone 1m #4"


def test_drones_have_their_numbers_on_the_map(watch):
    page = watch("siege")
    go_to(page, 1)
    page.evaluate("() => { window.words = []; CanvasRenderingContext2D.prototype.fillText = (w) => words.push(w) }")
    press(page, "Escape")
    assert sorted(word for word in page.evaluate("words") if word in ("1", "2")) == ["1", "1", "2"]


def test_a_slot_that_is_refilled_within_a_step_holds_another_unit(watch):
    page = watch("relay")
    press(page, "u")
    go_to(page, 3)
    assert (page.text_content("#unit-name"), page.inner_text("#absence")) == ("Runner #1", "It died at step 3.")
    press(page, "u", "End")
    assert (page.text_content("#unit-name"), page.inner_text("#absence")) == ("Runner #2", "It was sold at step 6.")


def test_a_retired_drone_leaves_and_does_not_die(watch):
    built = [moment.metrics["drones_built"][0] for moment in game("wealth").moments[1:]]
    page = watch("wealth")
    press(page, "ArrowRight", "u", "u")
    assert "being built" in page.inner_text("#unit-status")
    assert page.inner_text("#silence") == "It is not active yet, so it takes no action."
    press(page, "End")
    assert page.inner_text("#absence") == f"It was finished and retired at step {1 + built.index(1)}."
    assert page.inner_text(".marks").strip() == ""


def test_a_dead_smax_unit_has_its_name_and_its_last_step(watch):
    died = [moment.state.units.alive[0] for moment in game("qmix").moments].index(False)
    page = watch("qmix")
    press(page, "u", "End")
    assert page.text_content("#unit-name") == "Allied marine 0"
    assert page.inner_text("#absence") == f"It died at step {died}."


def test_a_game_without_a_picture_says_since_when_a_player_is_inactive(watch):
    page = watch("undrawn")
    press(page, "u", "u")
    assert "Next action" in panel(page)
    go_to(page, 7)
    assert page.inner_text("#silence") == "It has been inactive since step 5."
    assert "Next action" not in panel(page)


def test_the_fog_keeps_a_units_death_and_values_to_itself(watch):
    page = watch("relay")

    def crosses():
        return np.sum(pixels_of(page, "#ff9440", "scrub")[:, 1] > middle(page, "#scrub")[1] + 24)

    press(page, "u", "u", "End")
    assert (page.text_content("#unit-name"), page.inner_text("#absence")) == ("Spy in a hat", "It died at step 5.")
    assert crosses()
    press(page, "f")
    assert not crosses()
    for step in (3, 8):
        go_to(page, step)
        assert page.text_content("#unit-name") == "Spy"
        assert page.inner_text("#absence") == "It is hidden from Blue, who last saw it at step 1."
        assert "value" not in panel(page)
        assert "Next action" not in panel(page)


@pytest.mark.parametrize("swiped", ["#stage", "#scrub"])
def test_on_a_phone_a_swipe_up_brings_the_panel_and_keeps_the_step(watch, swiped):
    page = watch("arena", PHONE)
    page.touchscreen.tap(*blue_drone(page))
    for hint in ("#unit-name", "#choice", "#more"):
        expect(page.locator(hint)).to_be_in_viewport(ratio=1)
    expect(page.locator("#actions")).not_to_be_in_viewport()
    start = middle(page, swiped)
    touch(page, (start, (start[0] + 10, 5)))
    expect(page.locator("#actions")).to_be_in_viewport()
    expect(page.locator("#more")).to_be_hidden()
    assert page.text_content("#step") == "Step 0 of 60"
    assert page.text_content("#unit-name").startswith("Blue drone")


def test_fingers_step_seek_and_pinch(watch):
    page = watch("arena", PHONE)
    for button, step in (("#forward", 1), ("#forward", 2), ("#back", 1), ("#scrub", 30)):
        page.tap(button)
        expect(page.locator("#step")).to_have_text(f"Step {step} of 60")
    touch(page, (middle(page, "#scrub"), middle(page, "#scrub") - (190, 0)))
    expect(page.locator("#step")).to_have_text("Step 0 of 60")
    whole, ground = picture(page), len(pixels_of(page, "#1f2733"))
    x, y = middle(page, "#stage")
    touch(page, ((x, y - 20), (x, y - 110)), ((x, y + 20), (x, y + 30)))  # it drifts up, as a swipe would
    expect(page.locator("#whole-map")).to_be_visible()
    assert len(pixels_of(page, "#1f2733")) > 1.2 * ground
    touch(page, ((x, y), (x, y - 100)))  # which now moves the map
    assert page.evaluate("[scrollY, visualViewport.scale]") == [0, 1]
    touch(page, ((x - 120, y), (x - 10, y)), ((x + 120, y), (x + 10, y)))
    expect(page.locator("#whole-map")).to_be_hidden()
    assert picture(page) == whole


@pytest.mark.parametrize("size", [PHONE, PHONE_ON_ITS_SIDE])
def test_on_a_touch_screen_every_control_is_44_pixels_and_fits(watch, size):
    page = watch("arena", size)
    press(page, "u", "z")
    boxes = [each.bounding_box() for each in page.locator("button:visible, select:visible, #scrub").all()]
    assert len(boxes) >= 11
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]


@pytest.mark.parametrize("size", [LAPTOP, PHONE_ON_ITS_SIDE])
def test_on_a_low_screen_the_chosen_action_is_in_view(watch, size):
    recording = game("arena")
    page = watch("arena", size)
    page.evaluate("document.querySelector('aside').scrollTop = 200")
    press(page, "u")
    expect(page.locator("#choice")).to_be_in_viewport(ratio=1)
    action = recording.moments[0].decisions[0].action[0, 0]
    assert page.inner_text("#choice-name") == recording.env.action_names[action]


def test_panning_stops_at_the_maps_edge_and_a_button_shows_it_whole(page):
    whole = picture(page)
    start = middle(page, "#stage")
    page.mouse.move(*start)
    page.mouse.wheel(0, -600)
    expect(page.locator("#whole-map")).to_be_visible()
    pictures = []
    for _ in range(7):
        drag(page, start, start + 250)
        pictures.append(picture(page))
    assert pictures[0] != pictures[-2] == pictures[-1]
    box = page.locator("#stage").bounding_box()
    assert len(pixels_of(page, "#1f2733")) > 0.5 * box["width"] * box["height"]
    page.click("#whole-map")
    assert picture(page) == whole


def test_the_zoom_button_keeps_the_selected_unit_in_view(page):
    press(page, "u")
    for _ in range(6):
        page.click("#zoom-in")
    outline = pixels_of(page, "#4da3ff")
    assert len(outline) > 1000
    np.testing.assert_allclose(outline.mean(0), middle(page, "#stage"), atol=60)


def test_dragging_the_whole_map_keeps_the_selection(page):
    press(page, "u")
    selected = page.text_content("#unit-name")
    drag(page, (30, 100), (90, 200))
    assert page.text_content("#unit-name") == selected
    page.mouse.click(30, 100)
    assert page.text_content("#unit-name") != selected


@pytest.mark.parametrize(("algo", "owner"), [("qmix", "Blue team's value"), ("iql", "This unit's value")])
def test_a_value_says_whose_it_is(watch, algo, owner):
    page = watch(algo)
    press(page, "u")
    assert page.inner_text("#value-owner") == owner
    value = game(algo).moments[0].decisions[0].insight.value[0]
    assert float(page.inner_text("#value-figure").replace("\u2212", "-")) == pytest.approx(value, abs=1e-3)


def test_a_drone_that_has_a_critic_of_its_own_shows_both_values(watch):
    page = watch("champion")
    press(page, "u")
    insight = game("champion").moments[0].decisions[0].insight
    shown = [float(page.inner_text(name).replace("\u2212", "-")) for name in ("#value-figure", "#own-value-figure")]
    assert shown == pytest.approx([insight.value[0], insight.unit_value[0, 0]], abs=0.01)
    page = watch("arena")
    press(page, "u")
    expect(page.locator("#own-value")).to_be_hidden()


def test_action_values_have_one_scale_and_start_at_its_zero(watch):
    page = watch("qmix")
    values, lengths = [], []
    press(page, "u")
    for moment in game("qmix").moments[:3]:
        values += moment.decisions[0].insight.action_values[0][moment.mask[0]].tolist()
        lengths += page.locator("#actions .bar").evaluate_all(
            """bars => bars.map((bar) => {
                const [fill, zero] = [...bar.children].map((part) => part.getBoundingClientRect());
                return fill.left - zero.left + (fill.right - zero.left);
            })"""
        )
        press(page, "ArrowRight")
    assert min(values) < 0 < max(values)
    assert max(lengths) > 20
    np.testing.assert_allclose(lengths, np.array(values) * max(lengths) / max(values), atol=0.5)


def test_a_forced_move_does_not_look_like_confidence(watch):
    moments = game("arena").moments[:-1]
    step = next(step for step, moment in enumerate(moments) if moment.mask[0, 0].sum() == 1)
    page = watch("arena")
    press(page, "u")
    assert page.inner_text("#choice-figure").endswith("%")
    go_to(page, step)
    assert page.inner_text("#choice-figure") == "its only one"


def test_rounding_hides_neither_a_small_chance_nor_a_broken_value(watch):
    page = watch("relay")
    press(page, "u", "ArrowRight")
    assert page.locator("#actions td:last-child").all_text_contents() == [">99%", "<1%", "<1%"]
    assert page.inner_text("#choice-figure") == "<1%"
    assert page.inner_text("#value-figure") == "not finite"


def test_the_timeline_says_what_it_plots_and_marks_fights_and_deaths(page, watch):
    assert page.inner_text("#meaning").startswith("Score is a side's lead in the worth of its fleet")
    page = watch("relay")
    assert page.inner_text("#meaning") == "Return is the sum of the rewards so far."
    assert page.inner_text(".marks").split() == ["fight", "\u00d7", "death"]
    box = page.locator("#scrub").bounding_box()

    def steps_with(colour, below):
        x, y = pixels_of(page, colour, "scrub").T
        return set(np.round(8 * (x[y >= box["y"] + below] - box["x"]) / box["width"]).tolist())

    assert steps_with("#ff5d6c33", below=0) == {1, 2, 3, 4, 5}
    assert steps_with("#4da3ff", below=58) == {3}  # and not 6, when a runner is sold
    assert steps_with("#ff9440", below=60) == {5}
    page.mouse.move(box["x"] + box["width"] * 3 / 8, box["y"] + 60)
    expect(page.locator("#scrub")).to_have_attribute("title", "Runner #1 died at step 3")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("qmix", "Orange wins Blue lost every unit."),
        ("siege", "Blue wins Time ran out, and Blue's fleet is worth more: "),
        ("undrawn", "The game is over Time ran out. The return is 8."),
    ],
)
def test_the_ending_says_who_won_and_why(watch, name, words):
    page = watch(name)
    expect(page.locator("#ending")).to_be_hidden()
    press(page, "End")
    expect(page.locator("#ending")).to_contain_text(words, use_inner_text=True)


def test_space_works_the_control_that_has_the_focus_and_otherwise_plays(page, watch):
    page.focus("#speed")
    press(page, "Space")
    assert page.get_attribute("#play", "aria-label") == "Play"
    page = watch("arena")  # the menu has opened, and would take the next key
    page.focus("#forward")
    press(page, "Space")
    assert (page.text_content("#step"), page.get_attribute("#play", "aria-label")) == ("Step 1 of 60", "Play")
    page.click("#forward")
    press(page, "Space")
    assert page.get_attribute("#play", "aria-label") == "Pause"


def test_in_a_notebook_it_leaves_the_focus_and_the_scrolling_alone(visit):
    frame = f'<iframe sandbox="allow-scripts" width=800 height=520 srcdoc="{html.escape(markup("arena"))}"></iframe>'
    host = visit(f"<!doctype html><input autofocus><div style='height: 400px'></div>{frame}<p style='height: 3000px'>")
    page = host.frames[1]
    expect(page.locator("#step")).to_have_text("Step 0 of 60")
    expect(host.locator("input")).to_be_focused()
    page.click("#next-unit")
    expect(page.locator("#choice")).to_be_visible()
    assert host.evaluate("scrollY") == 0
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [800, 520]
    host.mouse.move(200, 650)
    host.mouse.wheel(0, 100)
    host.wait_for_function("scrollY === 100")
    host.keyboard.down("Control")
    host.mouse.move(200, 560)
    host.mouse.wheel(0, -200)
    expect(page.locator("#whole-map")).to_be_visible()
    assert host.evaluate("scrollY") == 100
