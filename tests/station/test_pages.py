"""The station's pages in Chromium, used as operators and quality engineers use them."""

import csv
import io
import itertools
import re
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from page_rig import decide_frame, draw_label, launch_browser, serve_station, start_station, wait_until_ready
from station_rig import (
    MARKUP,
    detect_dark_spots,
    execute_on_writer,
    get_results,
    make_frame_bytes,
    make_three_view_line,
    post_frame,
    wait_until,
)

from tbm import Inspector
from tbm.imaging.io import encode_image
from tbm.labels import load_dataset
from tbm.line import Line
from tbm.runtime import read_card
from tbm.station.products import ProductConfig
from tbm.station.service import StationService
from tbm.station.settings import StationSettings

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

SEEDS = itertools.count()
FIXED_REGIONS = ["#verdict", "#latest-text", "#frame-text", "#actions", "#mark-tools", "footer"]
FIND_CLIPPED_TEXT = """(selectors) => selectors.filter((selector) => {
    const element = document.querySelector(selector);
    const { right, bottom } = element.getBoundingClientRect();
    const overflow = Math.max(element.scrollHeight - element.clientHeight, element.scrollWidth - element.clientWidth);
    return right > innerWidth || bottom > innerHeight || overflow > 1;
})"""


@pytest.fixture(scope="module")
def browser():
    with launch_browser() as browser:
        yield browser


@pytest.fixture
def station(browser, tmp_path):
    with start_station(browser, tmp_path / "store") as station:
        yield station


def send_part(station, part, **spot_counts):
    for view, spot_count in spot_counts.items():
        post_frame(station, make_frame_bytes(next(SEEDS), spot_count), part=part, view=view)


def get_reviews(station):
    return {record["id"]: record["review"] for record in get_results(station, review="done")}


def download_file(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path().read_bytes()


def download_csv(page, selector):
    return list(csv.DictReader(io.StringIO(download_file(page, selector).decode("utf-8-sig"))))


def download_dataset(station, directory, expected_count):
    page = station.open_page("/corrections")
    expect(page.locator("#export")).to_contain_text(f"Export {expected_count} labelled")
    zipfile.ZipFile(io.BytesIO(download_file(page, "#export"))).extractall(directory)
    dataset = load_dataset(directory)
    assert len(dataset.frames) == expected_count
    return dataset


def test_timed_out_part_stays_listed_and_is_error_in_both_csv_files(browser, tmp_path):
    with start_station(browser, tmp_path / "store", line=make_three_view_line(tmp_path)) as station:
        send_part(station, "late", top=0, side=0)
        send_part(station, "next", top=0, side=0, bore=0)
        page = station.open_page()
        expect(page.locator("#verdict")).to_have_text("OK")
        with station.service.store.database.lock_writer():
            station.service.part_tracker._deadlines[1] = 0
        expect(page.locator("#errors")).to_have_text(re.compile("late .* no frame arrived in time for: bore"))
        expect(page.locator("#count-ERROR")).to_have_text("1")
        page.reload()
        page.click("#errors a")
        expect(page.locator("#part-title")).to_have_text("ERROR late")
        page.goto("/history")
        assert [(row["part"], row["verdict"]) for row in download_csv(page, "#parts-csv")] == [
            ("next", "OK"),
            ("late", "ERROR"),
        ]
        assert [row["part_verdict"] for row in download_csv(page, "#csv")] == ["OK"] * 3 + ["ERROR"] * 2


def test_banner_names_rule_of_rejected_view_and_fits_each_screen(browser, tmp_path):
    part = "LINER_2030_PLANT07_" * 4
    with start_station(browser, tmp_path / "store", line=make_three_view_line(tmp_path)) as station:
        send_part(station, part, top=2, side=0, bore=0)
        for size in ((800, 480), (1024, 768), (1920, 1080)):
            page = station.open_page(size=size)
            expect(page.locator("#latest-reasons")).to_have_text("top · size: up to 0.9 mm long, limit 0.5 · 2 pore")
            expect(page.locator("#latest-views .badge")).to_have_text(["top NOK", "side OK", "bore OK"])
            expect(page.locator("#frame-name")).to_have_text(f"{part} · top")
            assert (page.inner_text("#verdict"), page.evaluate(FIND_CLIPPED_TEXT, FIXED_REGIONS)) == ("NOK", [])
            page.close()
        page = station.open_page("/docs")
        expect(page.locator("pre")).to_contain_text(f"-F view=top {station.base_url}/api/inspect")


def test_repeated_taps_and_typed_text_decide_at_most_one_frame(station):
    for index in range(4):
        send_part(station, f"p{index}", top=1)
    page = station.open_page()
    wait_until_ready(page)
    page.evaluate("""async () => {
        for (let index = 0; index < 10; index++) {
            document.getElementById("dismiss").dispatchEvent(new MouseEvent("click", { detail: 1 }));
            await new Promise((resolve) => setTimeout(resolve, 100));
        }
    }""")
    wait_until_ready(page)
    assert list(get_reviews(station)) == [4]
    page.tap("#dismiss")
    expect(page.locator("#frame-name")).to_have_text("p1 · top")
    wait_until_ready(page)
    page.locator("#dismiss").focus()
    for _ in range(5):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.type("Dada Cadu xa CAD-0042\n")
    page.keyboard.down("F8")
    expect(page.locator("#frame-name")).to_have_text("p0 · top")
    wait_until_ready(page)
    page.keyboard.down("F8")  # An auto-repeat.
    wait_until_ready(page)
    assert list(get_reviews(station)) == [4, 3, 2]


def test_ok_is_withdrawn_by_pending_frame_and_by_age(browser, tmp_path, monkeypatch):
    (watch := tmp_path / "in").mkdir()
    with start_station(browser, tmp_path / "store", watch) as station:
        page = station.open_page()
        verdict = page.locator("#verdict")
        expect(verdict).to_have_text("READY")
        send_part(station, "good", top=0)
        expect(verdict).to_have_text("OK")
        black_frame = encode_image(np.zeros((120, 160), np.uint8), ".bmp")
        (watch / "black.bmp").write_bytes(black_frame)
        expect(verdict).to_have_text("WAIT")
        assert len(get_results(station)) == 1, "the file may still be incomplete, so it has no record yet"
        (watch / "black.bmp").write_bytes(encode_image(np.zeros((120, 160), np.uint8), ".png"))
        expect(verdict).to_have_text("ERROR")
        wait_until(lambda: not station.service.backlog)
        cause = get_results(station)[0]["error"]
        send_part(station, "next", top=0)
        expect(verdict).to_have_text("OK")
        expect(page.locator("#errors")).to_contain_text(cause)
        with station.service.store.database.begin_transaction():
            execute_on_writer(station, "UPDATE records SET time = time - 25 * 3600")
        expect(verdict).to_have_text("IDLE")
        expect(page.locator("#latest")).to_contain_text("1 day ago")
        page.context.set_offline(True)
        expect(verdict).to_have_text("OFFLINE")


def test_second_panel_gets_conflict_and_correction_is_audited(station):
    send_part(station, "A", top=1)
    first_page = station.open_page()
    second_page = station.open_page()
    first_page.fill("#operator", "Ann")
    second_page.fill("#operator", "Bob")
    wait_until_ready(second_page)
    decide_frame(first_page, "F2")
    decide_frame(second_page, "F8")
    expect(second_page.locator("#message")).to_contain_text("Conflict, not saved: record 1 was already decided as NOK")
    assert get_reviews(station)[1]["operator"] == "Ann"
    second_page.goto("/frame?id=1")
    expect(second_page.locator("#frame-decision")).to_contain_text("Decided NOK by Ann")
    # The reply is lost after the decision was stored.
    second_page.route("**/review", lambda route: (route.fetch(), route.abort()), times=1)
    decide_frame(second_page, "F9")
    expect(second_page.locator("#message")).to_have_text("Accepted: A · top")
    first_page.click("#undo")
    expect(first_page.locator("#message")).to_contain_text("Not undone: record 1 was already decided as OK by Bob")
    second_page.click("#frame-name")
    expect(second_page.locator(".events li")).to_contain_text(["Decided NOK by Ann", "Decided OK by Bob"])
    expect(second_page.locator(".events li")).to_have_count(2)


def test_rows_and_false_marks_persist_and_export_count_is_exact(browser, tmp_path):
    with start_station(browser, tmp_path / "store", line=Line(Inspector(detect_dark_spots, [MARKUP]))) as station:
        for index in range(2):
            send_part(station, f"{MARKUP}{index}", top=2)
        page = station.open_page()
        wait_until_ready(page)
        rows = page.locator("#queue li")
        row_box = rows.last.bounding_box()
        page.keyboard.press("ArrowRight")
        page.keyboard.press("F4")
        for _ in range(2):  # A retry: the same image twice.
            post_frame(station, make_frame_bytes(10**6, 1), part="a long part id " * 5)
        expect(page.locator("#show-new")).to_have_text("2 new")
        assert (rows.count(), rows.last.bounding_box()) == (2, row_box)
        rows.last.click()
        expect(page.locator("#marks b")).to_have_text([f"1. {MARKUP}", f"2. {MARKUP}"])
        rows.first.click()
        expect(page.locator("#marks b")).to_have_text([f"1. {MARKUP}", f"2. {MARKUP} (false)"])
        decide_frame(page, "F8")
        page.click("#undo")
        expect(page.locator("#frame-decision")).to_contain_text("Reopened")
        decide_frame(page, "F2")
        assert get_reviews(station)[2]["dismissed"] == [1]
        for record_id, dismissed in ((1, [0, 1]), (3, []), (4, [])):
            station.post(f"/api/results/{record_id}/review", json={"verdict": "NOK", "dismissed": dismissed})
        dataset = download_dataset(station, tmp_path / "export", 2)
    assert (dataset.classes, [len(frame.xyxy) for frame in dataset.frames]) == ((MARKUP,), [1, 1])
    assert len((tmp_path / "export" / "skipped.log").read_text(encoding="utf-8").splitlines()) == 2


def test_frame_without_usable_image_shows_cause_and_accepts_decision(station, tmp_path):
    post_frame(station, b"no image")
    send_part(station, "A", top=1)
    with station.service.store.database.begin_transaction():
        execute_on_writer(station, "UPDATE records SET verdict = 'REVIEW', kept = NULL, shapes = NULL WHERE id = 2")
    page = station.open_page("/frame?id=1")
    expect(page.locator("#image-notice")).to_contain_text("the frame of record 1 cannot be shown")
    expect(page.locator("#dismiss")).to_be_disabled()
    page.goto("/")
    expect(page.locator("#image-notice")).to_contain_text("The image is not kept")
    decide_frame(page, "F2")
    expect(page.locator("#empty")).to_be_visible()


def test_drawn_and_relabelled_defects_are_exported_and_trained(station, tmp_path, tbm_command):
    for part, spot_count in (("escape", 0), ("a", 2), ("b", 2), ("c", 2)):
        send_part(station, part, top=spot_count)
    wait_until(lambda: station.get("/api/samples").json()["recent"])
    page = station.open_page("/corrections")
    page.click("#recent a")
    wait_until_ready(page)
    draw_label(page, [100, 70, 124, 90], "")
    page.keyboard.press("F2")
    expect(page.locator("#message")).to_have_text("Give mark 1 a class first.")
    page.keyboard.type("dent 砂")
    decide_frame(page, "F2")
    page.goto("/frame?id=2")
    wait_until_ready(page)
    expect(page.locator("#classes option[value='dent 砂']")).to_have_count(1)
    page.fill("#class-name", "dent 砂")
    decide_frame(page, "F2")
    for record_id in (3, 4):
        station.post(f"/api/results/{record_id}/review", json={"verdict": "NOK"})
    dataset = download_dataset(station, tmp_path / "export", 4)
    drawn, relabelled, *_ = dataset.frames
    assert drawn.xyxy.tolist() == [[100, 70, 124, 90]]
    labels = [[dataset.classes[label] for label in frame.truth().labels] for frame in (drawn, relabelled)]
    assert labels == [["dent 砂"], ["dent 砂", "pore"]]

    pytest.importorskip("torch")
    data = ("--data", tmp_path / "export", "--steps", 2)
    small_batch_options = ("--set", "patches.size_wh=(96,96)", "--set", "patches.batch=4")
    for run, options in (("first", small_batch_options), ("tuned", ("--from", tmp_path / "first" / "model"))):
        status, output = tbm_command("train", *data, "--out", tmp_path / run, *options)
        assert status == 0, output
        assert set(read_card(tmp_path / run / "model").classes) == {"dent 砂", "pore"}


def test_heat_map_toggles_and_anomaly_is_exported_once_named(browser, tmp_path, monkeypatch):
    line = Line(Inspector(detect_dark_spots, ["anomaly"]))
    inspect = line.inspect
    anomaly_map = np.ones((6, 8), np.float32)
    monkeypatch.setattr(
        line, "inspect", lambda *args, **names: replace(inspect(*args, **names), anomaly_map=anomaly_map)
    )
    is_centre_grey = """() => {
        const canvas = document.querySelector("#viewer canvas");
        const [red, , blue] = canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data;
        return red === blue;
    }"""
    with start_station(browser, tmp_path / "store", line=line) as station:
        send_part(station, "A", top=1)
        page = station.open_page("/frame?id=1")
        wait_until(lambda: not page.evaluate(is_centre_grey))
        page.uncheck("#show-heat-map")
        wait_until(lambda: page.evaluate(is_centre_grey))
        decide_frame(page, "F2")
        expect(page.locator("#frame-decision")).to_contain_text("Not exported: a confirmed anomaly has no class name")
        assert station.get("/api/reviewed").json() == {"kept": 1, "exportable": 0}
        wait_until_ready(page)
        page.fill("#class-name", "crack")
        decide_frame(page, "F2")
        assert download_dataset(station, tmp_path / "export", 1).classes == ("crack",)


def test_trends_link_to_history_and_search_opens_part(browser, tmp_path):
    with start_station(browser, tmp_path / "store", line=make_three_view_line(tmp_path)) as station:
        for part, spot_count in (("good-1", 0), (f"bad{MARKUP}", 2), ("good-2", 0), ("good-3", 0)):
            send_part(station, part, top=spot_count, side=spot_count, bore=0)
        station.post("/api/results/4/review", json={"verdict": "OK"})
        page = station.open_page("/trends")
        expect(page.locator("#totals b")).to_have_text(["4", "75.0%", "3", "1", "0", "0"])
        expect(page.locator("#decisions tr", has_text="overruled").locator("td").nth(1)).to_have_text("1")
        expect(page.locator("#maps rect")).to_have_count(4)
        page.click("#rules a")
        expect(page.locator("#entries a")).to_have_text([f"bad{MARKUP}"])
        page.select_option("[name=rule]", "")
        page.fill("[name=text]", "OD-2")
        page.keyboard.press("Enter")
        expect(page.locator("#entries a")).to_have_text(["good-2"])
        page.click("#entries a")
        expect(page.locator("#views h2")).to_have_text(["OK top", "OK side", "OK bore"])


def test_products_page_shows_drift_switches_and_rolls_back(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(ProductConfig, "load_line", lambda _: Line(Inspector(detect_dark_spots, ["pore"])))
    monkeypatch.setattr("tbm.station.sinks.drift.DriftMonitor.warnings", [f"{MARKUP} is darker"], raising=False)
    products = [ProductConfig(number=1, name="short"), ProductConfig(number=2, name=MARKUP)]
    with serve_station(browser, StationService(None, tmp_path, StationSettings(), products)) as station:
        page = station.open_page()
        expect(page.locator("#product-link")).to_have_text("Product 1 · short")
        page.get_by_text("1 drift warning").click()
        expect(page.locator("#drift-warnings")).to_have_text(f"{MARKUP} is darker")
        for action, number in (("Activate Product 2", 2), ("Roll back to Product 1", 1)):
            page.get_by_role("button", name=action).click()
            page.click("#confirm")
            expect(page.locator("#message")).to_contain_text(f"Active: Product {number}")
            assert station.service.products.active_number == number
