import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from tbm.errors import FrameError, TbmError
lazy from tbm.imaging.io import encode_image
lazy from tbm.station.config import read_station_config
lazy from tbm.station.sources.camera_device import CameraDevice, CameraError


def capture(
    config: Annotated[Path, typer.Option(metavar="FILE", help="A station.toml with [[camera]] tables.")],
    out: Annotated[Path, typer.Option(help="Output directory. No file in it is replaced.")],
    count: Annotated[int, typer.Option(min=1, help="Number of parts.")] = 1,
    interval: Annotated[float, typer.Option(min=0, max=86400, help="Seconds between software triggers.")] = 1.0,
) -> None:
    """Save each camera's frames as PART_VIEW.png, for training."""
    devices = [CameraDevice(camera) for camera in read_station_config(config).camera]
    if not devices:
        raise TbmError(f"{config}: there is no [[camera]] table")
    # Waiting for a hardware trigger first makes the other cameras expose the same part.
    devices.sort(key=lambda device: device.config.trigger == "software")
    out.mkdir(parents=True, exist_ok=True)
    prefix = f"{datetime.now():%Y%m%d-%H%M%S}"
    failure_count = 0
    with ExitStack() as stack:
        for device in devices:
            stack.callback(device.close_camera)
            try:
                device.open_camera()
            except CameraError as error:
                raise TbmError(f"camera {device.config.name}: {error}") from error
        for index in range(count):
            if index and devices[0].config.trigger == "software":
                time.sleep(interval)
            failure_count += _save_part(devices, index, out, f"{prefix}-{index + 1:05d}")
    print(f"Saved {count * len(devices) - failure_count} of {count * len(devices)} frames in {out}")
    if failure_count:
        raise typer.Exit(1)


def _save_part(devices: list[CameraDevice], index: int, output_directory: Path, part: str) -> int:
    """Returns the number of frames that could not be acquired. All are acquired before any is encoded."""
    frames = {}
    for device in devices:
        config = device.config
        try:
            pixels = device.capture_frame(index) if config.trigger == "software" else None
            while pixels is None:
                pixels = device.receive_frame(0.2)  # A short timeout keeps Ctrl+C responsive.
            frames[f"{part}_{config.view}.png" if config.view else f"{part}.png"] = pixels
        except FrameError as error:
            typer.echo(f"ERROR  part {part}, camera {config.name}: {error}", err=True)
        except CameraError as error:
            raise TbmError(f"camera {config.name}: {error}") from error
    for name, pixels in frames.items():
        with (output_directory / name).open("xb") as file:
            file.write(encode_image(pixels, ".png"))
    return len(devices) - len(frames)
