"""The stored description of how a model tiles its frames."""

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

STRIDE = 32
"""The coarsest stride of the networks' feature maps, in pixels. Their input sides are multiples of it."""


def round_up(length: int, step: int = STRIDE) -> int:
    return -(-length // step) * step


class Layout(BaseModel):
    """`layout` in a config and in `model.json`. `create_tiler` maps it to a tiler.

    block_wh  the largest core, except for a strip at the frame's edge; frames are divided evenly
    margin    the minimum context around a core in pixels, where the frame has it
    stitch    whether to merge detections across seams; the TBM paper does not
    bands     whether the network is fully convolutional, and so takes strips of any size
    shrink    whether to downscale the frame to one block, as the papers' whole-frame baseline does
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    block_wh: tuple[PositiveInt, PositiveInt] = (306, 256)
    margin: int = Field(32, ge=0)
    stitch: bool = True
    bands: bool = False
    shrink: bool = False

    @property
    def window_wh(self) -> tuple[int, int]:
        """The core and its margin. The network's input is rounded up anyway, so the rest is context, not padding."""
        width, height = (round_up(side + 2 * self.margin) if self.margin else side for side in self.block_wh)
        return width, height

    def to_plain(self) -> Layout:
        """Returns the TBM paper's variant of this layout: no margin and no stitching."""
        return self.model_copy(update={"margin": 0, "stitch": False})

    def get_resized_wh(self, frame_wh: tuple[int, int]) -> tuple[int, int]:
        """Returns the size at which the detector receives a frame, which is `frame_wh` unless `shrink` is set."""
        scale = min(1, self.block_wh[0] / frame_wh[0], self.block_wh[1] / frame_wh[1]) if self.shrink else 1
        return max(1, round(frame_wh[0] * scale)), max(1, round(frame_wh[1] * scale))
