"""The base class of drawn masks and fixed rings, which verifies the part's position."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, ModelWrapValidatorHandler, ValidationInfo, model_validator

from tbm.errors import FrameError, TbmError
from tbm.imaging.io import read_frame
from tbm.imaging.preprocessing import Preprocessing
from tbm.masking.border import BorderEdges, BorderRays
from tbm.masking.definition import MaskDefinition
from tbm.masking.landmarks import Landmarks
from tbm.masking.outline import OutlineMatch, match_outline, search_outline
from tbm.structures.region import Region


class FixedMaskDefinition(MaskDefinition):
    """A mask that can cover the same pixels in every frame.

    The fields are omitted from a dump when unset, because model and recipe ids are digests of dumps.
    """

    check_position: bool = Field(default=True, exclude_if=bool)
    """False where the part has no fixed position, such as strip that runs under the camera."""
    landmarks: Landmarks | None = Field(default=None, exclude_if=lambda landmarks: landmarks is None)
    """Learned from the training frames, or from the definition's `reference` frame."""

    @model_validator(mode="wrap")
    @classmethod
    def _read_definition(cls, settings: Any, handler: ModelWrapValidatorHandler[Self], info: ValidationInfo) -> Self:
        """Resolves file references relative to the directory in `info.context`. A stored model has no context."""
        if not isinstance(info.context, Path) or not isinstance(settings, dict):
            return handler(settings)
        settings = dict(settings)
        reference = settings.pop("reference", None)
        mask = handler(cls._resolve_files(settings, info.context))
        if reference is None:
            return mask
        if not isinstance(reference, str):
            raise ValueError('reference must name a frame, as in: reference = "good_part.png"')
        path = info.context / reference
        try:
            landmarks = mask._learn_landmarks(read_frame(path))
        except FrameError as error:
            raise TbmError(f"{path}: cannot be the mask's reference frame: {error}") from error
        if landmarks is None:
            raise TbmError(f"{path}: the reference frame has no long edge near the mask's border. Remove `reference`.")
        return mask.model_copy(update={"landmarks": landmarks})

    def fit_expected_range(self, regions: Sequence[Region]) -> Self:
        """Returns a copy that also rejects frames whose edge positions differ from those of `regions`."""
        observations = [region.border_edges for region in regions if isinstance(region.border_edges, BorderEdges)]
        landmarks = Landmarks.from_observations(observations) or self.landmarks
        return super().fit_expected_range(regions).model_copy(update={"landmarks": landmarks})

    @classmethod
    def _resolve_files(cls, settings: dict[str, Any], directory: Path) -> dict[str, Any]:
        """`settings` with the contents of the files that they name, relative to `directory`."""
        return settings

    def _get_border_rays(self, frame_wh: tuple[int, int]) -> BorderRays | None:
        """The rays across the border, or None if this mask follows the part."""
        raise NotImplementedError

    def _get_landmarks(self) -> Landmarks | None:
        return self.landmarks

    def _search_part(self, frame: np.ndarray, rays: BorderRays) -> list[OutlineMatch]:
        """Searches for a large displacement. This is the slow path, for when no edge is close to the border."""
        return search_outline(frame, rays)

    def _learn_landmarks(self, reference_frame: np.ndarray) -> Landmarks | None:
        """Learns landmarks from `reference_frame`, of any bit depth, which shows the part in its nominal position."""
        frame = Preprocessing.from_frames([reference_frame]).scale_frame(reference_frame)
        rays = self._get_border_rays((frame.shape[1], frame.shape[0]))
        if rays is None:
            raise FrameError("only a drawn mask or a ring with a centre takes a reference")
        return (
            Landmarks.from_observations([BorderEdges.from_slopes(rays, rays.sample_slopes(frame))])
            if len(rays.points)
            else None
        )

    def _check_position(self, frame: np.ndarray, region: Region) -> Region:
        frame_wh = (frame.shape[1], frame.shape[0])
        landmarks = self._get_landmarks()
        if landmarks and landmarks.frame_wh != frame_wh:
            landmarks = None
        rays = landmarks.rays if landmarks else self._get_border_rays(frame_wh)
        if not self.check_position or rays is None or not len(rays.points):
            return region
        slopes = rays.sample_slopes(frame)
        edges = BorderEdges.from_slopes(rays, slopes)
        mismatch = landmarks.describe_mismatch(slopes) if landmarks else self._describe_displacement(frame, edges)
        if mismatch:
            raise FrameError(
                f"the part has moved away from the mask, or is missing: {mismatch}. Check the fixture and the camera. "
                "If parts ordinarily move this far, use a wider or a fitted mask, or set check_position = false."
            )
        return replace(region, border_edges=edges)

    def _describe_displacement(self, frame: np.ndarray, edges: BorderEdges) -> str | None:
        for match in match_outline(edges) or self._search_part(frame, edges.rays):
            if match.crosses_border:
                return (
                    f"its edge is displaced by {match.displacement:.0f} px, "
                    f"but the mask leaves a margin of {abs(match.margin):.0f} px"
                )
        return None
