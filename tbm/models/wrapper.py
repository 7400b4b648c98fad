"""The base class of the inference wrappers. The torch backend runs a wrapper, and the same wrapper is exported."""

from typing import ClassVar

from torch import Tensor, nn

from tbm.errors import TbmError


class Wrapper(nn.Module):
    """Maps (N, H, W, 3) uint8 RGB blocks to each block's outputs, which the decoder named `decoder_name` reads.

    A subclass names the detector classes that it supports in `family`, and implements `decode` in traceable operations.
    """

    family: ClassVar[type | tuple[type, ...]]
    decoder_name = "boxes"

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def detect(self, blocks: Tensor) -> list[dict[str, Tensor]]:
        return self.decode(normalize_pixels(blocks, self.detector.data_preprocessor))

    def decode(self, images: Tensor) -> list[dict[str, Tensor]]:
        """Returns the named outputs of each of the normalized (N, 3, H, W) `images`."""
        raise NotImplementedError

    def forward(self, block: Tensor) -> tuple[Tensor, ...]:
        """The exported graph: the outputs of one (1, H, W, 3) block."""
        return tuple(self.detect(block)[0].values())


def wrap_detector(detector: nn.Module) -> Wrapper:
    for wrapper_class in Wrapper.__subclasses__():
        if isinstance(detector, wrapper_class.family):
            return wrapper_class(detector)
    raise TbmError(f"no Wrapper subclass supports {type(detector).__name__}; docs/models.md says how to add one")


def normalize_pixels(pixels: Tensor, preprocessor: nn.Module) -> Tensor:
    """Converts (N, H, W, 3) uint8 to (N, 3, H, W) float32, with the preprocessor's `mean` and `std` if it has them."""
    images = pixels.permute(0, 3, 1, 2).float()
    if hasattr(preprocessor, "mean"):
        return (images - preprocessor.mean) / preprocessor.std
    return images
