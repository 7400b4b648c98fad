"""The papers' tables, as lists of configs to train and their evaluation settings."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class TableEntry:
    """The definition of one table row. Entries with the same `config` and `overrides` use the same trained model.

    `overrides` are `KEY=VALUE` config changes. `use_mask` applies the comparison's mask during evaluation, and `plain`
    evaluates without tile margins or stitching.
    """

    label: str
    config: str
    overrides: tuple[str, ...] = ()
    use_mask: bool = True
    plain: bool = False


GENERATED_DIRECTORY_PREFIX = "generated_"
"""The name prefix of the directories that hold generated training and test frames."""

WHOLE_FRAME = (
    *("layout.shrink=true", "layout.margin=0", "layout.block_wh=(960,800)"),
    *("patches.size_wh=(960,800)", "patches.batch=2"),
)
DEFECT_PATCHES_ONLY = ("patches.near_defects=1", "patches.near_false_alarms=0")
# The patch and tile settings of configs/yolov5s.py, for a YOLO whose only config uses the paper's 640 px protocol.
SMALL_PATCHES = (
    *("layout.block_wh=(306,256)", "layout.margin=32", "patches.size_wh=(256,256)", "patches.batch=4"),
    *("patches.near_defects=0.75", "patches.near_false_alarms=0.15", "patches.window_overlap=none"),
    *("patches.mosaic=0", "patches.translate=0", "patches.keep=0"),
)
SLIM_NECK = "model.neck.style=gsconv"
BIFPN = "model.neck.bifpn=true"
SIMAM = "model.neck.attention=simam"
IMPROVED_YOLOV5 = "yolov5_gsconv_bifpn_simam"
TBM_DETECTORS = [
    TableEntry("Swin-T Mask R-CNN", "swin_patch"),
    TableEntry("Faster R-CNN, ResNet-50", "faster_rcnn_patch"),
    TableEntry("Mask R-CNN, ResNet-50", "mask_rcnn_patch"),
    TableEntry("Cascade R-CNN, ResNet-50", "cascade_rcnn_patch"),
    TableEntry("RetinaNet, ResNet-50", "retinanet_patch"),
    # Both YOLOs train from scratch, so both use a learning rate for training from scratch.
    TableEntry("YOLOv3", "yolov3_d53", ("model.backbdetector.pretrained=false", "optim_wrapper.optimizer.lr=0.001")),
    TableEntry("Improved YOLOv5", IMPROVED_YOLOV5),
]


def create_entries(*configs: str) -> list[TableEntry]:
    """Returns one entry per config name or path, labelled with the config's file stem."""
    return [TableEntry(Path(config).stem, config) for config in configs]


TABLES: dict[str, list[TableEntry]] = {
    "baselines": [
        TableEntry("Swin-T Mask R-CNN", "swin_patch"),
        TableEntry("Faster R-CNN, ResNet-50", "faster_rcnn_patch"),
        TableEntry("YOLOv5s", "yolov5s"),
        TableEntry("YOLOv8s", "yolov8s", SMALL_PATCHES),
        TableEntry("Improved YOLOv5", IMPROVED_YOLOV5),
        TableEntry("Scout", "scout"),
    ],
    "tbm_detectors": [
        entry
        for detector in TBM_DETECTORS
        for entry in (
            TableEntry(
                f"{detector.label}: whole frame",
                detector.config,
                WHOLE_FRAME + DEFECT_PATCHES_ONLY + detector.overrides,
                use_mask=False,
            ),
            TableEntry(f"{detector.label}: blocks and mask", detector.config, DEFECT_PATCHES_ONLY + detector.overrides),
        )
    ],
    "tbm_ablation": [
        TableEntry("Whole frame", "swin_patch", WHOLE_FRAME + DEFECT_PATCHES_ONLY, use_mask=False),
        TableEntry("64 blocks", "swin_patch", DEFECT_PATCHES_ONLY, use_mask=False, plain=True),
        TableEntry("Plus the mask", "swin_patch", DEFECT_PATCHES_ONLY, plain=True),
        TableEntry("Plus stitching and clean patches", "swin_patch"),
    ],
    "tbm_backbones": create_entries(
        "swin_t", "swin_s", "faster_rcnn_r101", "mask_rcnn_r101", "cascade_rcnn_r101", "retinanet_r101"
    ),
    "tbm_gaussian": create_entries("swin_t_gaussian_3", "swin_t", "swin_t_gaussian_7"),
    "tbm_stages": create_entries("swin_t_1_stage", "swin_t_2_stages", "swin_t_3_stages", "swin_t", "swin_t_5_stages"),
    "yolo_ablation": [
        TableEntry("YOLOv5s", "yolov5s"),
        TableEntry("Plus the slim neck", "yolov5s", (SLIM_NECK,)),
        TableEntry("Plus BiFPN", "yolov5s", (SLIM_NECK, BIFPN)),
        TableEntry("Plus SimAM", "yolov5s", (SLIM_NECK, BIFPN, SIMAM)),
    ],
    "yolo_attention": create_entries(
        *(f"yolov5_gsconv_bifpn_{attention}" for attention in ("eca", "cbam", "se", "simam_640"))
    ),
    "yolo_backbones": create_entries("yolov5s_640", "yolov5_shufflenet", "yolov5_mobilenet", "yolov5_ghostnet"),
    "yolo_detectors": create_entries(
        "yolov3", "yolov3_tiny", "yolov5s_640", "yolov8s", "yolov8_swin_t", "swin_t_640", f"{IMPROVED_YOLOV5}_640"
    ),
}
