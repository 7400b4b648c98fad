"""One open GenICam camera, through pypylon."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import cv2
import numpy as np

from tbm.errors import FrameError, TbmError
from tbm.imaging.io import find_frames, read_frame_size
from tbm.station.sources.camera_config import CameraConfig

_DEVICE_CLASSES = {None: "BaslerCamEmu", "usb": "BaslerUsb", "gige": "BaslerGigE", "cxp": "BaslerGTC/Basler/CXP"}
_BAYER_CONVERSIONS = {
    "BayerRG": cv2.COLOR_BayerRGGB2RGB,
    "BayerGR": cv2.COLOR_BayerGRBG2RGB,
    "BayerGB": cv2.COLOR_BayerGBRG2RGB,
    "BayerBG": cv2.COLOR_BayerBGGR2RGB,
}
GENICAM_CACHE_VARIABLE = "GENICAM_CACHE_V3_5"
_GIGE_MAX_BLOCK_ID = 2**16 - 1
"""A 16-bit GigE Vision block id continues at 1."""


class CameraError(TbmError):
    """The camera cannot be used until it is opened again."""


class CameraDevice:
    """Not thread-safe. Methods raise CameraError for a lost camera, and FrameError for one bad frame."""

    def __init__(self, config: CameraConfig) -> None:
        # GenICam guards its XML cache with a machine-wide semaphore. A process that is killed while it opens a camera
        # never releases it, and every later open then blocks until a reboot. An empty path disables the cache.
        os.environ[GENICAM_CACHE_VARIABLE] = ""
        from pypylon import genicam, pylon  # The `line` extra.

        self.config = config
        self._pylon = pylon
        self._pylon_error = genicam.GenericException
        self._files = find_frames([config.directory]) if config.directory else []
        self._last_block_id: int | None = None
        self.camera: Any = None

    def open_camera(self) -> None:
        config = self.config
        if config.directory:
            os.environ["PYLON_CAMEMU"] = "1"  # Each handle of one emulated device is independent.
        with self._translate_errors():
            # TlFactory.EnumerateDevices would search every transport layer, the network included.
            transport = self._pylon.TlFactory.GetInstance().CreateTl(_DEVICE_CLASSES[config.transport])
            if transport is None:
                raise CameraError(f"pylon has no {config.transport} transport layer on this machine")
            devices = [info for info in transport.EnumerateDevices() if config.serial in (None, info.GetSerialNumber())]
            if not devices:
                raise CameraError(f"no {config.transport} camera has the serial number {config.serial}")
            self.camera = self._pylon.InstantCamera(transport.CreateDevice(devices[0]))
            self.camera.Open()
            self._apply_settings()
            self._start_grabbing()

    def close_camera(self) -> None:
        """Discards pending buffers, so that none can be taken for a later trigger."""
        if self.camera is not None:
            with suppress(self._pylon_error):
                self.camera.DestroyDevice()
            self.camera = None

    def check_connection(self) -> None:
        with self._translate_errors():
            if self.camera.IsCameraDeviceRemoved() or not self.camera.IsGrabbing():
                raise CameraError("the camera was disconnected")

    def capture_frame(self, trigger_index: int) -> np.ndarray:
        """Fires a software trigger and returns its frame. `trigger_index` selects an emulated camera's file."""
        timeout = self.config.timeout
        self.check_connection()
        with self._translate_errors():
            if self.camera.NumReadyBuffers.Value:
                raise CameraError("the camera sent a frame without a trigger")
            if self._files:
                self._select_file(trigger_index)
            self.camera.WaitForFrameTriggerReady(round(timeout * 1000), self._pylon.TimeoutHandling_ThrowException)
            self.camera.ExecuteSoftwareTrigger()
        pixels = self.receive_frame(timeout)
        if pixels is None:
            raise CameraError(f"no frame arrived within timeout={timeout:g} s of the trigger")
        return pixels

    def receive_frame(self, timeout_seconds: float) -> np.ndarray | None:
        """Returns the next frame as grey or RGB, or None after `timeout_seconds`."""
        with self._translate_errors():
            buffer = self.camera.RetrieveResult(round(timeout_seconds * 1000), self._pylon.TimeoutHandling_Return)
            if not buffer.IsValid():
                self.check_connection()
                return None
            with buffer:
                previous_id = self._last_block_id
                self._last_block_id = buffer.BlockID
                if not buffer.GrabSucceeded():
                    raise FrameError(f"incomplete buffer: {buffer.ErrorDescription}")
                if not is_next_block_id(previous_id, buffer.BlockID):
                    raise FrameError(f"frames were lost: frame id {buffer.BlockID} follows {previous_id}")
                pixels = buffer.GetArray()
        conversion = _BAYER_CONVERSIONS.get(self.config.pixel_format[:7])
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)

    def _apply_settings(self) -> None:
        config = self.config
        camera = self.camera
        camera.PixelFormat.Value = config.pixel_format
        if self._files:
            camera.TestImageSelector.Value = "Off"
            camera.ImageFileMode.Value = "On"
            camera.Width.Value, camera.Height.Value = self._read_file_size(0)
            camera.ImageFilename.Value = os.fspath(self._files[0].resolve().parent)
        if config.roi:
            camera.OffsetX.Value = 0  # The largest size depends on the offsets.
            camera.OffsetY.Value = 0
            camera.Width.Value, camera.Height.Value = config.roi[2:]
            camera.OffsetX.Value, camera.OffsetY.Value = config.roi[:2]
        if config.exposure_us is not None:
            camera.ExposureAuto.Value = "Off"
            camera.ExposureTime.Value = config.exposure_us
        if config.gain_db is not None:
            camera.GainAuto.Value = "Off"
            camera.Gain.Value = config.gain_db
        camera.TriggerSelector.Value = "FrameStart"
        camera.TriggerMode.Value = "On"
        camera.TriggerSource.Value = "Software" if config.trigger == "software" else config.trigger_line
        if config.trigger == "hardware":
            camera.TriggerActivation.Value = "RisingEdge"

    def _select_file(self, trigger_index: int) -> None:
        """Directory playback would restart at each reconnection, and so differ from the other cameras' part."""
        # The emulator would crop a file of another size without an error.
        index = trigger_index % len(self._files)
        if self._read_file_size(index) != (self.camera.Width.Value, self.camera.Height.Value):
            raise FrameError(f"{self._files[index]}: its size differs from that of {self._files[0].name}")
        self.camera.StopGrabbing()
        self.camera.ImageFilename.Value = os.fspath(self._files[index].resolve())
        self._start_grabbing()

    def _start_grabbing(self) -> None:
        self._last_block_id = None
        self.camera.StartGrabbing(self._pylon.GrabStrategy_OneByOne)

    def _read_file_size(self, index: int) -> tuple[int, int]:
        try:
            return read_frame_size(self._files[index])
        except FrameError as error:
            raise CameraError(f"{self._files[index]}: {error}") from error

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except self._pylon_error as error:
            raise CameraError(str(error).split(" : ")[0]) from error


def is_next_block_id(previous_id: int | None, block_id: int) -> bool:
    return previous_id is None or block_id == previous_id + 1 or (previous_id, block_id) == (_GIGE_MAX_BLOCK_ID, 1)
