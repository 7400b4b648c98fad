"""The inspection of one frame: mask, image quality, detection, measurement, verdict."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from tbm.errors import FrameError, TbmError
from tbm.imaging.io import read_frame
from tbm.imaging.preprocessing import Bits, Preprocessing, Smoothing
from tbm.imaging.quality.correction import correct_illumination, merge_detections
from tbm.imaging.quality.exposure import check_exposure
from tbm.imaging.quality.measures import QualityReport
from tbm.imaging.quality.reference import QualityReference
from tbm.masking import Mask, load_mask
from tbm.pipeline.anomalies import remove_explained_anomalies, render_anomaly_map
from tbm.pipeline.building import build_model_detector, build_tiled_detector
from tbm.pipeline.detector_contract import BlockFunction, BlockFunctionAdapter
from tbm.pipeline.frame_detector import FrameDetections, FrameDetector, SearchRegion
from tbm.pipeline.policy import VerdictPolicy, convert_to_error
from tbm.pipeline.wrappers import WraparoundDetector, select_defects_in_mask
from tbm.recipe.loading import RecipeChoice, load_recipe
from tbm.recipe.masks import MaskChoice, resolve_masks
from tbm.runtime import Model, ModelCard, RuntimeName, open_model
from tbm.runtime.backends.base import DEFAULT_BATCH_SIZE
from tbm.runtime.card import Precision
from tbm.structures.boxes import Box
from tbm.structures.defects import ANOMALY_LABEL, Defects
from tbm.structures.region import Region
from tbm.structures.result import Result, Verdict
from tbm.tiling.layout import Layout
from tbm.utils.system import raise_mmap_threshold

Source = str | os.PathLike[str] | np.ndarray

CAPPED_NOTICE = "the detector reached its limit in a block, so the frame may hold more defects than are listed"


class Inspector:
    """Composes a `FrameDetector` with a `VerdictPolicy`. Thread-safe if the detector is.

    >>> inspector = Inspector.load("run/model", mask="ring")
    >>> inspector.inspect("frame.bmp").verdict

    detector    a function from a list of (H, W, 3) uint8 RGB blocks to one `Defects` for each, or a `FrameDetector`
    classes     the names that the detector's labels index
    block_wh    for a function: the largest block core in pixels, or a `Layout`, which replaces the next two as well
    margin      for a function: the minimum context around each core, in pixels
    stitch      for a function: whether to merge detections across block seams
    mask        a mask, its name or its file; used if `recipe` sets none
    score       the score threshold, from 0 to 1
    smoothing   for a function: the side of a Gaussian filter in pixels, or 0
    bits        the bit depth of the frames
    batch_size  for a function: the most blocks in one call
    name        the model name in results
    recipe      a recipe, its name or its file; `view` selects one of its views
    card        the card of a stored model, whose preprocessing, quality reference and mask then apply
    precision   the precision at which `detector` runs, for reports
    """

    def __init__(
        self,
        detector: BlockFunction | FrameDetector,
        classes: Sequence[str],
        block_wh: tuple[int, int] | Layout = (306, 256),
        *,
        margin: int = 32,
        stitch: bool = True,
        mask: MaskChoice = None,
        score: float = 0.0,
        smoothing: Smoothing = 0,
        bits: Bits = 8,
        batch_size: int = DEFAULT_BATCH_SIZE,
        name: str = "custom",
        recipe: RecipeChoice | None = None,
        view: str | None = None,
        card: ModelCard | None = None,
        precision: Precision = "float32",
    ) -> None:
        raise_mmap_threshold()
        self.name = name
        self.classes = tuple(classes)
        self.score = _validate_score(score)
        self.card = card
        self.precision = precision
        self.capture = card.capture if card else None
        self.preprocessing = card.preprocessing if card else Preprocessing(bits=bits, smoothing=smoothing)
        self.layout = (
            block_wh if isinstance(block_wh, Layout) else Layout(block_wh=block_wh, margin=margin, stitch=stitch)
        )

        self.view = view
        self.recipe = None if recipe is None else load_recipe(recipe)
        self.rules = self.recipe.get_view(view).rules if self.recipe else None
        self.mask = _select_mask(resolve_masks(mask, self.recipe, [view])[view], card.mask if card else None)
        if self.recipe and self.rules:
            self.rules.check_compatibility(
                f"{self.recipe.path}{f', view {view}' if view else ''}", self.classes, self.mask
            )
        reviewed_label = len(card.classes) if card and len(card.reported_classes) > len(card.classes) else None
        self.policy = VerdictPolicy(self.rules, card is None or card.finds_defects, reviewed_label)
        self._stated_wh = self.recipe.get_view(view).frame_wh if self.recipe else None
        self._wrap_axis = self.rules.wrap if self.rules else None

        if not isinstance(detector, FrameDetector):
            adapter = BlockFunctionAdapter(detector, batch_size)
            detector = build_tiled_detector(adapter, self.layout, self.classes, self.preprocessing)
        self.detector = WraparoundDetector(detector, self._wrap_axis) if self._wrap_axis else detector

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str],
        mask: MaskChoice = None,
        score: float | None = None,
        runtime: RuntimeName = "auto",
        plain: bool = False,
        recipe: RecipeChoice | None = None,
        view: str | None = None,
        dense: bool = False,
        device: str | None = None,
    ) -> Inspector:
        """Opens a model directory, or "demo". `mask` and `score` default to the model's; mask="none" inspects all.

        `dense` inspects every block in float32. `plain` is the TBM paper's variant: dense, with no margin, stitching or
        anomalies.
        `device` is "cpu", "cuda" or "cuda:N", and by default CUDA where it is available.
        """
        opened_model = open_model(model, runtime, dense or plain, device, anomalies=not plain)
        return cls.from_model(opened_model, mask, score, plain, recipe, view)

    @classmethod
    def from_model(
        cls,
        model: Model,
        mask: MaskChoice = None,
        score: float | None = None,
        plain: bool = False,
        recipe: RecipeChoice | None = None,
        view: str | None = None,
    ) -> Inspector:
        """`load` for a model that is already open, as when several views share it."""
        card = model.card
        layout = card.layout.to_plain() if plain else card.layout
        return cls(
            build_model_detector(model, layout),
            card.reported_classes,
            layout,
            mask=mask,
            score=card.score if score is None else score,
            name=card.name,
            recipe=recipe,
            view=view,
            card=card,
            precision=model.precision,
        )

    @cached_property
    def model_id(self) -> str:
        return self.card.id if self.card else self.name

    def inspect(self, source: Source, *, name: str | None = None, score: float | None = None) -> Result:
        """Inspects an image file, or an RGB or grey array. A frame that cannot be inspected gives ERROR."""
        start_time = time.perf_counter()
        name = get_source_name(source) if name is None else name
        threshold = self.score if score is None else _validate_score(score)
        try:
            frame = self.preprocessing.scale_frame(
                source if isinstance(source, np.ndarray) else read_frame(Path(source))
            )
            result = self._inspect_frame(frame, name, threshold)
        except FrameError as error:
            result = self.create_error_result(name, error)
        return replace(result, milliseconds=(time.perf_counter() - start_time) * 1000)

    def _inspect_frame(self, frame: np.ndarray, name: str, threshold: float) -> Result:
        frame_wh = (frame.shape[1], frame.shape[0])
        exposure_doubt = check_exposure(frame)
        self._check_stated_size(frame_wh)
        region = self.mask.find(frame) if self.mask else None
        quality = self.capture.assess(frame, region, self._stated_wh is not None) if self.capture else QualityReport()
        if quality.error:
            return replace(self.create_error_result(name, FrameError(quality.error)), quality=quality.measurements)

        detections = self._detect_defects(frame, region, quality.gain_map)
        defects = detections.defects
        if quality.doubt and self.card and isinstance(self.capture, QualityReference):
            is_taught = defects.labels < len(self.card.classes)
            quality = self.capture.reassess(frame, region, defects[is_taught & (defects.scores >= self.card.score)])
        defects, anomalies = self._select_defects(defects, region, frame_wh, threshold)

        doubt = exposure_doubt or quality.doubt or self._describe_missing_material(region)
        notices = (*self.preprocessing.get_notices(frame), CAPPED_NOTICE if defects.capped else None, doubt)
        result = replace(
            self._create_empty_result(name),
            defects=defects[np.argsort(-defects.scores, kind="stable")],
            notices=tuple(filter(None, notices)),
            frame_wh=frame_wh,
            blocks=detections.block_count,
            blocks_inspected=detections.inspected_block_count,
            region=region,
            doubt=doubt,
            wrap=self._wrap_axis,
            quality=quality.measurements,
            anomaly_map=None if anomalies is None else render_anomaly_map(anomalies, frame_wh),
            anomaly_score=None if anomalies is None else float(anomalies.scores.max(initial=0)),
        )
        return self.policy.judge_result(self.policy.add_measurements(result), threshold)

    def _select_defects(
        self, defects: Defects, region: Region | None, frame_wh: tuple[int, int], threshold: float
    ) -> tuple[Defects, Defects | None]:
        """Returns the defects to report, and the unexplained anomalies of every score if the model reports any."""
        anomalies = None
        if ANOMALY_LABEL in self.classes:
            label = self.classes.index(ANOMALY_LABEL)
            if self.card and self.card.anomaly:
                defects = remove_explained_anomalies(defects, label, self.card.score)
            if region and len(missing := region.missing_material):
                defects = Defects.concatenate([defects, replace(missing, labels=missing.labels + label)])
        if self.card and self.card.anomaly:
            anomalies = select_defects_in_mask(defects[defects.labels == label], region, frame_wh, self._wrap_axis)
        defects = defects[defects.scores >= self.policy.get_review_score(threshold)]
        return select_defects_in_mask(defects, region, frame_wh, self._wrap_axis), anomalies

    def _describe_missing_material(self, region: Region | None) -> str | None:
        """Returns the frame's doubt if its ring lacks material that the model has no class to report as."""
        if region is None or not len(region.missing_material) or ANOMALY_LABEL in self.classes:
            return None
        return f"material is missing from the ring at xyxy={region.missing_material.xyxy[0].astype(int).tolist()}"

    def detect_patches(self, frame: np.ndarray, windows: Sequence[Box]) -> list[Defects]:
        """Returns the raw detections of each window, in frame pixels: no mask, stitching or threshold."""
        return self.detector.detect_windows(self.preprocessing.scale_frame(frame), windows)

    def create_error_result(self, name: str, error: Exception) -> Result:
        """Returns the ERROR for a frame that was not inspected."""
        return convert_to_error(self._create_empty_result(name), str(error))

    def _create_empty_result(self, name: str) -> Result:
        recipe_id = self.recipe.id if self.recipe else None
        return Result(name, self.name, self.classes, Verdict.ERROR, view=self.view, recipe=recipe_id)

    def _check_stated_size(self, frame_wh: tuple[int, int]) -> None:
        if self._stated_wh and self._stated_wh != frame_wh:
            raise FrameError(
                f"the frame is {frame_wh[0]} x {frame_wh[1]} px, but the recipe's frame_size is "
                f"{self._stated_wh[0]} x {self._stated_wh[1]}; check the camera's region of interest"
            )

    def _detect_defects(self, frame: np.ndarray, mask: Region | None, gain_map: np.ndarray | None) -> FrameDetections:
        """With a `gain_map`, also inspects an illumination-corrected copy of the frame."""
        region = SearchRegion.from_mask(mask)
        detections = self.detector.detect(frame, region)
        if gain_map is None:
            return detections
        corrected = self.detector.detect(correct_illumination(frame, gain_map), region)
        return detections._replace(defects=merge_detections(detections.defects, corrected.defects))


def get_source_name(source: Source) -> str:
    return "<array>" if isinstance(source, np.ndarray) else os.fspath(source)


def _select_mask(choice: MaskChoice, model_mask: Mask | None) -> Mask | None:
    """Naming the kind that the model was trained with keeps what training learned about that mask."""
    if choice is None or (model_mask is not None and choice == model_mask.kind):
        return model_mask
    return load_mask(os.fspath(choice)) if isinstance(choice, str | os.PathLike) else choice


def _validate_score(score: float) -> float:
    if not 0 <= score <= 1:
        raise TbmError(f"the score threshold must lie between 0 and 1, got {score}")
    return score
