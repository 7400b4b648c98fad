"""Generates one frame: renders a scene, adds distractors and defects, then simulates illumination and camera."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from tbm.errors import TbmError
from tbm.structures.defects import Defects
from tbm.synthetic.marks import MARK_GENERATORS, Mark, generate_oil_stain
from tbm.synthetic.placement import CELL_SIZE, place_mark
from tbm.synthetic.texture import add_speckle_noise, apply_gain_map, generate_smooth_noise
from tbm.synthetic.views import Scene, TrueRing, render_end_face, render_inner_wall, render_outer_wall, render_skirt

_SCENE_RENDERERS: dict[str, Callable[[Generator], Scene]] = {
    "end_face": render_end_face,
    "skirt": render_skirt,
    "inner_wall": render_inner_wall,
    "outer_wall": render_outer_wall,
}
VIEWS = tuple(_SCENE_RENDERERS)
CLASSES = tuple(MARK_GENERATORS)
_CLASS_PROBABILITIES = (0.36, 0.26, 0.16, 0.22)
_MIN_SCAN_WH = (512, 512)
_MAX_SCAN_WH = (8192, 9000)


@dataclass(frozen=True, eq=False)
class GeneratedFrame:
    """Grey uint8 pixels, their defects (labels index `CLASSES`) and, for an end face, its true ring."""

    pixels: np.ndarray
    defects: Defects
    ring: TrueRing | None


def generate_frame(
    view: str, seed: int, defects: int | None = None, *, part: int = 0, size: tuple[int, int] | None = None
) -> GeneratedFrame:
    """Generates one `view` of `part`.

    Each `seed` is an independent series of parts, which `write_frames` numbers from 1. `defects` is the exact
    defect count; by default 25% of frames have none, and the others 2 to 8. `size` is the (width, height) in pixels
    of an `outer_wall` scan.
    """
    validate_view_and_seed(view, seed)
    if size is not None and view != "outer_wall":
        raise TbmError(f"only outer_wall takes a size, not {view}")
    if size is not None and not np.array_equal(size, np.clip(size, _MIN_SCAN_WH, _MAX_SCAN_WH)):
        raise TbmError(f"expected a scan's width and height between {_MIN_SCAN_WH} and {_MAX_SCAN_WH}, got {size}")
    if defects is not None and defects < 0:
        raise TbmError(f"expected 0 or more defects, got {defects}")

    # Defects use a separate random stream, so that their count does not affect the rest of the frame.
    rng, defect_rng = _create_rng(seed, part, 1 + VIEWS.index(view)).spawn(2)
    if defects is None:
        # Draw once per part too: with independent draws per view, few parts would be clean in all views.
        is_clean = _create_rng(seed, part, 0).random() < 0.18 or defect_rng.random() < 0.085
        defects = 0 if is_clean else int(defect_rng.integers(2, 9))
    scene = _SCENE_RENDERERS[view](rng) if size is None else render_outer_wall(rng, size)
    _add_distractors(scene, rng)
    ground_truth = _add_defects(scene, defects, defect_rng)
    _simulate_camera(scene.pixels, rng)
    return GeneratedFrame(scene.pixels, ground_truth, scene.ring)


def validate_view_and_seed(view: str, seed: int) -> None:
    if view not in VIEWS:
        raise TbmError(f"unknown view {view!r}; choose from {', '.join(VIEWS)}")
    if seed < 0:
        raise TbmError(f"expected a seed of 0 or more, got {seed}")


def _create_rng(seed: int, part: int, stream_index: int) -> Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(part, stream_index)))


def _add_distractors(scene: Scene, rng: Generator) -> None:
    """Adds unlabelled marks in place: oil stains on the part, and dents, scratches and chips on the fixture."""
    cell_indices = np.flatnonzero(scene.surface_cells)
    for cell_index in rng.choice(cell_indices, rng.integers(2, 6 + len(cell_indices) // 12_000)).tolist():
        row, column = divmod(cell_index, scene.surface_cells.shape[1])
        mark = generate_oil_stain(rng)
        mark.apply_to_image(
            scene.pixels, column * CELL_SIZE - len(mark.gain) // 2, row * CELL_SIZE - len(mark.gain) // 2
        )
    if scene.background_cells.any():
        for label in rng.choice(len(CLASSES), rng.integers(14, 26), p=_CLASS_PROBABILITIES):
            mark = MARK_GENERATORS[CLASSES[label]](rng)
            if CLASSES[label] == "sand_hole" and rng.random() < 0.3:
                mark = Mark(1 + 3 * (1 - mark.gain), mark.outline)  # the same shape, as a bright chip
            place_mark(mark, label, scene.pixels, scene.background_cells, rng)


def _add_defects(scene: Scene, defect_count: int, rng: Generator) -> Defects:
    """Adds `defect_count` non-touching defects in place and returns them. Raises TbmError if they do not fit."""
    placed_defects: list[Defects] = []
    while len(placed_defects) < defect_count:
        label = int(rng.choice(len(CLASSES), p=_CLASS_PROBABILITIES))
        # Retry with the same class, to preserve the class distribution on a narrow ring where fewer shapes fit.
        for _ in range(60):
            if defect := place_mark(
                MARK_GENERATORS[CLASSES[label]](rng), label, scene.pixels, scene.surface_cells, rng
            ):
                placed_defects.append(defect)
                break
        else:
            raise TbmError(f"cannot fit {defect_count} separate defects in this view; only {len(placed_defects)} fit")
    return Defects.concatenate(placed_defects)


def _simulate_camera(pixels: np.ndarray, rng: Generator) -> None:
    """Applies material grain, non-uniform illumination, lens blur and sensor noise to `pixels`, in place."""
    height, width = pixels.shape
    add_speckle_noise(pixels, rng, sigma=rng.uniform(2, 4.5), grain_size=rng.uniform(1.6, 2.6))
    gain_map_wh = (width // 16, height // 16)
    x = np.linspace(-1, 1, gain_map_wh[0])
    y = np.linspace(-1, 1, gain_map_wh[1])[:, None]
    illumination = (
        1 + rng.uniform(-0.09, 0.09) * x + rng.uniform(-0.09, 0.09) * y - rng.uniform(0.02, 0.08) * (x**2 + y**2)
    )
    gain_noise = 0.03 * generate_smooth_noise(rng, gain_map_wh, (40, 40)) + 0.012 * generate_smooth_noise(
        rng, gain_map_wh, (3, 3)
    )
    apply_gain_map(pixels, rng.uniform(0.92, 1.1) * (illumination + gain_noise), (width, height))
    cv2.GaussianBlur(pixels, (3, 3), rng.uniform(0.45, 0.75), dst=pixels)
    add_speckle_noise(pixels, rng, sigma=rng.uniform(2, 4.5), grain_size=1)
