"""`tbm compare`: stored rows, resuming, parallel jobs and rendering."""

import csv
import json
from pathlib import Path

import pytest
import torchvision
from drawing import write_pores

from tbm.comparison import cost
from tbm.comparison.rows import ResultRow, RowMetrics, read_tables
from tbm.comparison.tables import TABLES, TableEntry
from tbm.training.config import load_config
from tbm.utils.resources import get_resource_directory
from tbm.utils.system import get_usable_cores


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_table_entries_load_distinct_configs_and_have_unique_labels():
    entries = {(entry.config, entry.overrides) for entries in TABLES.values() for entry in entries}
    assert len({load_config(*entry).model_dump_json() for entry in entries}) == len(entries)
    assert all(len({entry.label for entry in entries}) == len(entries) for entries in TABLES.values())


@pytest.mark.slow
def test_compare_replaces_untrained_row_reuses_trained_row_and_rejects_budget_mismatch(pores, tmp_path, tbm_command):
    base_config = str(get_resource_directory("configs") / "scout.py")
    Path("small.py").write_text(f"_base_ = {base_config!r}\npatches = dict(size_wh=(96, 96), batch=8)")
    arguments = [
        "compare",
        "small.py",
        "--data",
        pores,
        "--test",
        write_pores(tmp_path / "test", 1, (4, 10)),
        "--out",
        "t.md",
    ]
    assert tbm_command(*arguments, "--untrained")[0] == 0
    assert "not trained" in Path("t.md").read_text()

    assert tbm_command(*arguments, "--steps", 120)[0] == 0
    row = json.loads(Path("results/configs/small_seed0.json").read_text())
    assert (row["budget"], row["patches"], row["pretrained"]) == ("120 steps", 960, False)
    assert row["figures"]["ap50"]["pore"] > 0.5
    assert row["gflops"] > 0 and row["milliseconds"] > 0
    assert f"{row['figures']['map50']:.3f}" in Path("t.md").read_text()
    assert Path("t.png").exists()

    assert tbm_command(*arguments, "--steps", 120) == (0, "Wrote t.md\n")
    status, output = tbm_command(*arguments, "--steps", 5)
    assert status == 2
    assert "budget='5 steps' differs from the stored '120 steps'. Choose another --results." in output


@pytest.mark.slow
def test_render_escapes_user_text_in_markdown_and_csv(tbm_command):
    required_fields = {"position": 0, "config": "c", "data": "<b>", "test": "t", "pretrained": False, "hardware": "h"}
    metrics = RowMetrics(map50=0.5, map50_95=0.25, ap50={"a|b": 0.5})
    ResultRow(label="=1+$1$", parameters=1, milliseconds=3, figures=metrics, **required_fields).write(
        Path("rows/table/row.json")
    )
    assert tbm_command("compare", "--render", "rows", "--out", "t.md")[0] == 0
    assert r"AP50 a\|b" in Path("t.md").read_text() and r"\<b\>" in Path("t.md").read_text()
    (record,) = csv.DictReader(Path("t.csv").read_text(encoding="utf-8-sig").splitlines())
    assert record["Model"] == "'=1+$1$"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--table", "nothing"], "tbm_ablation"),
        (["scout", "--table", "baselines"], "not both"),
        (["--render", "."], "no rows"),
        (["--test", "."], "needs --data"),
        (["--out", "tables.csv"], "Markdown"),
    ],
)
def test_compare_exits_with_status_2_on_invalid_arguments(arguments, message, tbm_command):
    status, output = tbm_command("compare", *arguments)
    assert status == 2
    assert message in output


@pytest.mark.slow
@pytest.mark.skipif(len(get_usable_cores()) < 2, reason="needs two cores")
def test_parallel_jobs_write_logs_and_deduplicate_runs_across_tables(pores, tmp_path, tbm_command, monkeypatch):
    small_patches = ("patches.size_wh=(96,96)", "patches.batch=4")
    whole_frame = (*small_patches, "layout.shrink=true", "layout.block_wh=(192,192)")
    monkeypatch.setitem(
        TABLES, "one", [TableEntry("blocks", "scout", small_patches), TableEntry("whole", "scout", whole_frame)]
    )
    monkeypatch.setitem(TABLES, "two", [TableEntry("plain", "scout", small_patches, plain=True)])
    arguments = ["compare", "--table", "one", "--table", "two", "--data", pores, "--steps", 3]
    arguments += ["--test", write_pores(tmp_path / "test", 1, (4, 10))]

    status, output = tbm_command(*arguments, "--jobs", 9999)
    assert status == 2 and "each job needs a core" in output
    assert tbm_command(*arguments, "--jobs", 2)[0] == 0
    assert {name: [row.patches for row in rows] for name, rows in read_tables(Path("results")).items()} == {
        "one": [12, 12],
        "two": [12],
    }
    assert ["Wrote" in path.read_text() for path in Path("work_dirs/compare").glob("*.log")] == [True, True]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["results.md", "results.csv"])
def test_documented_results_match_rendered_rows(name, tbm_command):
    repository_root = Path(__file__).parents[2]
    assert tbm_command("compare", "--render", repository_root / "results", "--out", "results.md")[0] == 0
    assert Path(name).read_text(encoding="utf-8") == (repository_root / "docs" / name).read_text(encoding="utf-8")


SMALL_MODEL_OVERRIDES = [
    "model.backbone.name=resnet10t",
    "model.neck.in_channels=[64, 128, 256, 512]",
    "layout.block_wh=(64,64)",
]


def load_small_config(name):
    return load_config(name, [*SMALL_MODEL_OVERRIDES, "layout.margin=0"]).adapt_to_dataset(class_count=4)


@pytest.mark.slow
def test_count_gflops_excludes_mask_head_without_detections():
    assert cost.count_gflops(load_small_config("mask_rcnn_patch"), (640, 640)) == pytest.approx(
        cost.count_gflops(load_small_config("faster_rcnn_patch"), (640, 640)), rel=0.02
    )
    assert cost.measure_untrained_latency(load_small_config("mask_rcnn_patch"), (64, 64)) > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["retinanet_patch", "cascade_rcnn_patch"])
def test_count_gflops_passes_no_boxes_to_final_nms(name, monkeypatch):
    box_counts = []
    original_nms = torchvision.ops.nms

    def record_nms_call(boxes, *arguments):
        box_counts.append(len(boxes))
        return original_nms(boxes, *arguments)

    monkeypatch.setattr(torchvision.ops, "nms", record_nms_call)
    cost.count_gflops(load_small_config(name), (64, 64))
    assert box_counts[-1] == 0
