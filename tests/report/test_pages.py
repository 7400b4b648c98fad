"""report.html, evaluation.html and check.html in Chromium, opened from file:// as users open them."""

import shlex
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pytest
from drawing import (
    CLASSES,
    create_surface,
    detect_drawn_defects,
    draw_defect,
    open_mock_model,
    write_model,
    write_recipe,
)
from page_rig import launch_browser

from tbm.imaging.io import decode_frame, to_rgb, write_image
from tbm.labels.export.labelme import write_labelme
from tbm.recipe import load_recipe
from tbm.report.outputs import Outputs
from tbm.runtime import read_card
from tbm.structures.defects import Defects
from tbm.structures.region import Region, Ring
from tbm.structures.result import Result, Verdict

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

SIZE_RULE = '[[rule]]\nname = "size"\nmax_length_mm = 0.5\n'


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture
def open_page(browser):
    """Opens a page, and fails the test on a script error, a dialog or a request that leaves the file system."""
    unexpected_events = []
    with browser.new_context(viewport={"width": 1024, "height": 768}, has_touch=True) as context:
        page = context.new_page()
        page.on("dialog", unexpected_events.append)
        page.on("pageerror", unexpected_events.append)
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:")) or unexpected_events.append(request)
        )

        def navigate_to(path):
            page.goto(path.as_uri())
            return page

        yield navigate_to
    assert not unexpected_events


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr("tbm.line.open_model", open_mock_model)
    return write_model(tmp_path / "my model", training={"fingerprints": {"weights": []}})


def write_frame(path, drawn, labelled, seed=0):
    """`drawn` and `labelled` are lists of `draw_defect` arguments. The mock detector finds the drawn ones."""
    path.parent.mkdir(exist_ok=True)
    frame = create_surface(seed=seed)
    truth_frame = frame.copy()
    for pixels, marks in ((frame, drawn), (truth_frame, labelled)):
        for mark in marks:
            draw_defect(pixels, *mark)
    write_image(path, frame)
    (truth,) = detect_drawn_defects([to_rgb(truth_frame)])
    write_labelme(path.with_suffix(".json"), path, (400, 300), truth, CLASSES)


def get_card_texts(page):
    return page.locator(".item").all_inner_texts()


def open_first_card(page, expected_status):
    page.locator(".item").first.click()
    expect(page.locator(".viewer .status")).to_contain_text(expected_status)


def read_centre_pixel(page):
    """Reads a screenshot, because a file:// image taints the canvas."""
    page.evaluate("new Promise(requestAnimationFrame)")
    pixels = decode_frame(page.locator(".viewer").screenshot())
    return to_rgb(pixels)[pixels.shape[0] // 2, pixels.shape[1] // 2].tolist()


def get_view(page):
    return [float(value) for value in page.get_attribute(".viewer svg", "viewBox").split()]


def test_report_paginates_filters_and_sorts(tmp_path, open_page):
    with Outputs(tmp_path, CLASSES) as outputs:
        for index in range(100):
            defects = Defects([[5, 5, 9, 9]], [index / 100], [index % 2]) if index >= 12 else Defects()
            verdict = Verdict.NOK if len(defects) else Verdict.OK
            name = f"<!--<script>alert(1)<\\script>{index}.bmp"
            outputs.add(Result(name, "scout", CLASSES, verdict, defects, frame_wh=(40, 30)), create_surface(40, 30))
    page = open_page(tmp_path / "report.html")
    assert (page.inner_text(".count"), page.evaluate("document.body.scrollHeight") < 3000) == ("1 to 24 of 100", True)
    page.select_option("[name=Class]", "scratch")
    page.select_option("[name=sort]", "Highest score")
    assert (page.inner_text(".count"), "script>99.bmp" in get_card_texts(page)[0]) == ("1 to 24 of 44", True)
    page.click(".pager [name=next]")
    assert page.inner_text(".count") == "25 to 44 of 44"
    page.click(".tile.OK")
    page.fill("[type=search]", "1.BMP")
    assert page.inner_text(".count") == "1 to 2 of 2"


def test_report_states_provenance_and_links_ok_frames(tmp_path, model, tbm_command, open_page):
    write_frame(tmp_path / "frames/a #1%.png", [], [])
    tbm_command("inspect", tmp_path / "frames", "--model", model, "--out", tmp_path / "out")
    page = open_page(tmp_path / "out/report.html")
    expect(page.locator("summary").first).to_contain_text(f"{read_card(model).id}, threshold 0.5")
    assert all(text in page.inner_text("main") for text in (", by tbm ", "neither a probability"))
    open_first_card(page, "400×300 px")
    (tmp_path / "frames/a #1%.png").unlink()
    page.reload()
    open_first_card(page, "Reduced copy")


def test_viewer_shows_full_resolution_zones_and_heat_map_and_takes_all_input(tmp_path, open_page):
    recipe_text = (
        f'mask = "ring"\n[[zone]]\nname = "band"\nmin_radius_mm = 10\nmax_radius_mm = 20\n{SIZE_RULE}zone = "band"'
    )
    recipe = load_recipe(write_recipe(tmp_path, recipe_text))
    pixels = np.full((2828, 2828), 200, np.uint8)
    pixels[1000:1003, 2000:2003] = 0
    result = Result(
        "a.tif",
        "scout",
        ("anomaly",),
        Verdict.NOK,
        Defects([[2000, 1000, 2003, 1003]], [0.9], [0]),
        frame_wh=(2828, 2828),
        threshold=0.5,
        region=replace(Region.from_pixels(pixels > 0), ring=Ring((1400, 1400), 400, 1300)),
        anomaly_map=np.ones((8, 8), np.float32),
    )
    with Outputs(tmp_path, result.classes, recipe=recipe) as outputs:
        outputs.add(result, pixels)
    page = open_page(tmp_path / "report.html")
    page.locator(".item").click()
    expect(page.locator(".viewer .status")).to_have_text("2828×2828 px")
    zone_box = page.locator(".viewer path").last.evaluate(
        "path => { const { x, width } = path.getBBox(); return [x, width]; }"
    )
    assert zone_box == pytest.approx([400, 2000], abs=1)
    red, _, blue = read_centre_pixel(page)
    assert red - blue > 100
    page.uncheck("[name=heat-map]")
    page.click(".shape")
    assert max(read_centre_pixel(page)) < 40

    page.locator(".viewer").press("1")
    left, top, width, _ = get_view(page)
    assert width == page.evaluate("document.querySelector('.viewer').clientWidth")
    page.keyboard.press("ArrowRight")
    page.mouse.move(300, 400)
    page.mouse.down()
    page.mouse.move(350, 370, steps=2)
    page.mouse.up()
    assert get_view(page)[:2] == pytest.approx([left + 80 - 50, top + 30])
    to_frame_point = "frameDialog.viewer.toFramePoint({ clientX: 350, clientY: 370 })"
    anchor = page.evaluate(to_frame_point)
    page.mouse.wheel(0, -400)
    expect(page.locator(".zoom")).to_have_text("272%")
    assert page.evaluate(to_frame_point) == pytest.approx(anchor)
    session = page.context.new_cdp_session(page)
    for event_type, offsets in (("touchStart", (-50, 50)), ("touchMove", (-100, 100)), ("touchEnd", ())):
        points = [{"x": 300 + offset, "y": 400} for offset in offsets]
        session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
    expect(page.locator(".zoom")).to_have_text("544%")


def test_evaluation_explains_escape_lists_all_errors_and_saves_threshold(tmp_path, model, tbm_command, open_page):
    write_frame(tmp_path / "data/escape.png", [(50, 50, 15, 4)], [(50, 50, 40, 4)])
    specks = [(10 + 25 * column, 100 + 25 * row, 3, 3) for row in range(5) for column in range(14)]
    write_frame(tmp_path / "data/noisy.png", [(50, 50, 40, 4, "scratch"), *specks], [(50, 50, 40, 4)], seed=1)
    recipe = write_recipe(tmp_path, SIZE_RULE)
    tbm_command(
        "evaluate", "--model", model, "--data", tmp_path / "data", "--recipe", recipe, "--out", tmp_path / "out"
    )
    page = open_page(tmp_path / "out/evaluation.html")
    headline = page.inner_text("#headline").split("\n")
    assert headline[2:6] == ["35", "false alarms per frame", "unknown", "false rejects: no good part to count"]
    assert "0 of 0" not in page.inner_text("main")
    for text in ("size: 0.8 mm long, limit 0.5", "labelled 0.8 × 0.08 mm", "detected as pit, 0.90, 0.3 × 0.08 mm"):
        assert text in page.inner_text("#escapes")
    assert page.locator("#escapes img").evaluate("image => image.naturalWidth") == 192
    assert page.inner_text(".count") == "1 to 24 of 72"
    page.select_option("[name=Kind]", "wrong class")
    assert "detected as scratch" in get_card_texts(page)[0]
    open_first_card(page, "400×300 px")
    page.keyboard.press("Escape")

    page.locator("#thresholds [value='0.3']").first.check()
    with chdir(tmp_path):
        assert tbm_command(*shlex.split(page.inner_text("#save-command"))[1:])[0] == 0
    card = read_card(tmp_path / "work_dirs/calibrated")
    assert (card.score, len(card.training["fingerprints"]["threshold"]), read_card(model).score) == (0.3, 2, 0.5)


def test_printed_evaluation_has_part_verdicts_and_no_clipped_table(tmp_path, monkeypatch, tbm_command, open_page):
    monkeypatch.setattr("tbm.line.open_model", open_mock_model)
    model = write_model(tmp_path / "model", (*CLASSES, *(f"long_class_name_{index}" for index in range(10))))
    write_frame(tmp_path / f"data/{'x' * 150}.png", [(50, 50, 40, 4)], [(50, 50, 40, 4)])
    tbm_command("evaluate", "--model", model, "--data", tmp_path / "data", "--out", tmp_path / "out")
    page = open_page(tmp_path / "out/evaluation.html")
    expect(page.locator("td .badge")).to_be_hidden()
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    assert page.locator("td .badge").evaluate("badge => badge.checkVisibility()")
    assert page.locator("table").evaluate_all("tables => tables.every((t) => t.getBoundingClientRect().right <= 700)")


def test_check_lists_every_label_with_outliers_or_suspicions_first(tmp_path, model, tbm_command, open_page):
    pits = [(20 + 30 * column, 50, 6, 6) for column in range(10)]
    scratch = (50, 150, 120, 3, "scratch")
    for seed in range(4):
        write_frame(tmp_path / f"data/{seed}.png", [*pits, scratch], [*pits, scratch], seed)
    write_frame(tmp_path / "data/wrong.png", [scratch], [(*scratch[:4], "pit")], 4)
    write_frame(tmp_path / "data/missing.png", [(*pits[0], "pit", 0.7)], [], 5)
    write_image(tmp_path / "mask.png", np.tile(np.arange(400) < 280, (300, 1)).astype(np.uint8) * 255)
    arguments = ("check", tmp_path / "data", "--out", tmp_path / "out")
    assert "4 labels outside it" in tbm_command(*arguments, "--mask", tmp_path / "mask.png")[1]
    page = open_page(tmp_path / "out/check.html")
    assert (page.inner_text(".count"), "wrong.png" in get_card_texts(page)[0]) == ("1 to 24 of 46", True)
    page.select_option("[name=Kind]", "outside the mask")
    assert page.inner_text(".count") == "1 to 4 of 4"

    output = tbm_command(*arguments, "--model", model)[1]
    assert "Likely label errors: 2." in output
    assert " 1. wrong.png: wrong class: pit" in output and " 2. missing.png: missing label: pit" in output
    page.reload()
    assert [text.split("\n")[0] for text in get_card_texts(page)[:2]] == ["wrong class pit", "missing label pit"]
    open_first_card(page, "400×300 px")
