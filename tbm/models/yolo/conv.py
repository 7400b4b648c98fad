"""The convolution block of all YOLO layers."""

from torch import nn


class Conv(nn.Sequential):
    """Convolution, batch norm and SiLU. The output is the input's size divided by the stride."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int = 1,
        stride: int = 1,
        groups: int = 1,
        activate: bool = True,
    ) -> None:
        super().__init__(
            nn.Conv2d(
                in_channels, out_channels, kernel_size, stride, (kernel_size - 1) // 2, groups=groups, bias=False
            ),
            nn.BatchNorm2d(out_channels, eps=0.001, momentum=0.03),
            nn.SiLU(inplace=True) if activate else nn.Identity(),
        )
