import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from station_rig import PartSink, detect_dark_spots, make_frame_bytes, make_three_view_line, post_frame, wait_until

from tbm import Inspector
from tbm.line import Line
from tbm.runtime.loading import DEMO_MODEL
from tbm.station.products import ProductConfig, ProductError
from tbm.station.service import StationService
from tbm.station.settings import StationSettings
from tbm.station.sources.base import Frame
from tbm.station.web.app import create_app
from tbm.synthetic import generate_frame


class SpotProduct(ProductConfig):
    """`model` is a file that holds the model's name. The model "lenient" passes spots, and "views" has three views."""

    def load_line(self):
        name = Path(self.model).read_text()
        if name == "views":
            return make_three_view_line(Path(self.model).parent)
        return Line(Inspector(detect_dark_spots, ["pore"], name=name, score=0.95 if name == "lenient" else 0.5))


def create_station(directory):
    products = []
    for number, name in enumerate(["strict", "lenient", "views"], 1):
        (directory / f"model{number}").write_text(name)
        products.append(SpotProduct(number=number, name=name, model=str(directory / f"model{number}")))
    return StationService(None, directory / "store", StationSettings(), products)


@pytest.fixture
def client(tmp_path):
    with TestClient(create_app(create_station(tmp_path)), base_url="http://127.0.0.1:8000") as client:
        yield client


def inspect_spot(client):
    record = post_frame(client, make_frame_bytes(0, 1), name="a.png").json()
    return record["product"], record["model_id"], record["verdict"]


def get_events(client):
    return [(event["event"], event["product"]) for event in reversed(client.get("/api/products/events").json())]


def test_switches_under_load_lose_no_frame_and_name_the_model(tmp_path):
    futures = []
    with create_station(tmp_path) as service:
        for index in range(50):
            change = service.products.request_rollback("test") if index % 2 else service.products.request_switch(2)
            for _ in range(3):
                futures.append(service.submit_frame(Frame(str(len(futures)), make_frame_bytes(len(futures), 1))))
            change.result()
        records = [future.result().record for future in futures]
        assert len(service.products.log.find_events(100)) == 51
    assert [record["id"] for record in records] == list(range(1, 151))
    outcomes = {(record["product"], record["model_id"], record["verdict"]) for record in records}
    assert outcomes == {(1, "strict", "NOK"), (2, "lenient", "OK")}


@pytest.mark.parametrize("trigger_id", [None, 4])
def test_part_finishes_with_the_product_that_it_started_with(tmp_path, trigger_id):
    service = create_station(tmp_path)
    sink = PartSink(service)
    with service:
        service.products.request_switch(3).result()
        if trigger_id:
            service.expect_part(trigger_id, "A")
        service.submit_frame(Frame("A_top.png", make_frame_bytes()))
        service.products.request_switch(2).result()
        names = ["A_side.png", "A_bore.png", "B_top.png"]
        records = [service.submit_frame(Frame(name, make_frame_bytes(1, 1))).result().record for name in names]
        part = sink.wait_for_part()
    assert [(record["product"], record["verdict"]) for record in records] == [(3, "NOK"), (3, "NOK"), (2, "OK")]
    assert (part.trigger_id, part.verdict, part.missing) == (trigger_id, "NOK", [])


def test_activation_reloads_from_disk_and_rollback_restores_the_replaced_model(client, tmp_path):
    (tmp_path / "model1").write_text("lenient")
    assert inspect_spot(client) == (1, "strict", "NOK")
    assert client.post("/api/products/1/activate").json()["previous"]["model_id"] == "strict"
    assert inspect_spot(client) == (1, "lenient", "OK")
    client.post("/api/products/rollback")
    assert inspect_spot(client) == (1, "strict", "NOK")
    assert get_events(client) == [("start", 1), ("switch", 1), ("rollback", 1)]


def test_failed_change_keeps_the_active_version(client, tmp_path):
    (tmp_path / "model2").unlink()
    statuses = [client.post(f"/api/products/{path}").status_code for path in ("rollback", "9/activate", "2/activate")]
    assert statuses == [409, 404, 409]
    assert "model2" in client.get("/api/products").json()["error"]
    assert inspect_spot(client) == (1, "strict", "NOK")
    assert get_events(client) == [("start", 1), ("failure", 1), ("failure", 2)]


def test_shadow_lists_disagreements_and_is_the_version_that_activation_takes(client, tmp_path):
    client.post("/api/products/2/shadow")
    (tmp_path / "model2").write_text("untested")
    post_frame(client, make_frame_bytes(1))
    assert inspect_spot(client) == (1, "strict", "NOK")
    wait_until(lambda: client.get("/api/products").json()["shadow"]["compared"] == 2)
    [disagreement] = client.get("/api/products/disagreements").json()
    assert (disagreement["id"], disagreement["verdict"], disagreement["shadow_verdict"]) == (2, "NOK", "OK")
    assert client.post("/api/products/2/activate").json()["shadow"] is None
    assert inspect_spot(client) == (2, "lenient", "OK")
    assert get_events(client) == [("start", 1), ("shadow_start", 2), ("shadow_stop", 2), ("switch", 2)]


def test_switch_that_cannot_be_recorded_does_not_happen(tmp_path):
    with create_station(tmp_path) as service:
        with service.store.database.lock_writer():
            service.store.database.execute_sql("PRAGMA query_only = ON")
        with pytest.raises(ProductError, match="cannot record"):
            service.products.request_switch(2).result()
        assert (service.products.active_number, service.products.is_switching) == (1, False)


def test_restart_resumes_the_last_product(tmp_path):
    with create_station(tmp_path) as service:
        service.products.request_switch(2).result()
    with create_station(tmp_path) as service:
        assert service.line.get_model_id() == "lenient"


@pytest.mark.slow
def test_loaded_model_survives_the_overwriting_of_its_files(tmp_path):
    model = shutil.copytree(DEMO_MODEL, tmp_path / "model")
    pixels = generate_frame("outer_wall", 20, 2, size=(640, 512)).pixels
    expected = Line.load("demo").inspect(pixels).record()["defects"]
    with StationService(
        None, tmp_path / "store", StationSettings(), [ProductConfig(number=1, model=str(model))]
    ) as service:
        for path in model.iterdir():
            path.write_bytes(bytes(path.stat().st_size))
        with pytest.raises(ProductError, match=r"model\.json"):
            service.products.request_switch(1).result()
        assert service.submit_frame(Frame("a", pixels=pixels)).result().record["defects"] == expected != []
