"""Runs an exported graph on the CPU."""

import threading
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue

import cv2
import numpy as np
import openvino as ov

from tbm.errors import TbmError
from tbm.imaging.io import to_rgb
from tbm.postprocessing.anomaly import ANOMALY_OUTPUT
from tbm.postprocessing.registry import Decoder, NetworkOutputs, get_decoder
from tbm.runtime.backends.base import TileCrop
from tbm.runtime.card import GRAPH_FILE, INT8_FILES, ModelCard, Precision

MAX_CACHED_SHAPES = 8
"""Static shapes run faster than dynamic ones, so a graph is compiled for each input size, and the latest are cached."""


@cache
def get_core() -> ov.Core:
    """Returns the process's one Core.

    Each Core's CPU plugin installs a signal stack, and restores the previous one when it is destroyed. If Cores are
    destroyed out of order, that memory is already freed, and the next Ctrl-C or SIGTERM is a segmentation fault.
    """
    return ov.Core()


def get_cpu_precisions() -> list[Precision]:
    """Returns the reduced precisions that this CPU has instructions for, the fastest first."""
    capabilities = get_core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    precisions: dict[str, Precision] = {"INT8": "int8", "BF16": "bfloat16"}
    return [precision for capability, precision in precisions.items() if capability in capabilities]


def get_cpu_name() -> str:
    return str(get_core().get_property("CPU", "FULL_DEVICE_NAME")).strip()


class OpenVinoBackend:
    """`graph` is the contents of an ONNX file, or of an IR's XML file with those of its BIN file in `weights`.

    It takes no path: OpenVINO would memory-map the weights, and overwriting the file would change the loaded model.
    """

    def __init__(self, decoder: Decoder, graph: bytes, weights: bytes = b"", *, bfloat16: bool = False) -> None:
        self.decoder = decoder
        self._output_names = decoder.output_names | {ANOMALY_OUTPUT}
        self._core = get_core()
        # By default OpenVINO uses bfloat16 where it can, whether or not that was validated.
        self._settings = {"INFERENCE_PRECISION_HINT": "bf16" if bfloat16 else "f32", "PERFORMANCE_HINT": "LATENCY"}
        self._graph = self._core.read_model(graph, weights)
        self._lock = threading.Lock()
        self._get_compiled_graph = lru_cache(MAX_CACHED_SHAPES)(self._compile_graph)

    @classmethod
    def load(cls, model_directory: Path, card: ModelCard, precision: Precision) -> OpenVinoBackend:
        file_names = INT8_FILES if precision == "int8" else (GRAPH_FILE,)
        contents = [card.read_verified_file(model_directory, file_name) for file_name in file_names]
        try:
            return cls(get_decoder(card.decoder), *contents, bfloat16=precision == "bfloat16")
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise TbmError(f"{model_directory / file_names[0]}: OpenVINO cannot read this graph: {cause}") from error

    def run_tiles(self, frame: np.ndarray, crops: Sequence[TileCrop]) -> Iterator[NetworkOutputs]:
        for crop in crops:
            tile = crop_tile(frame, crop)
            with self._lock:
                compiled_graph, idle_requests = self._get_compiled_graph(tile.shape)
            # A request that two threads share gives wrong results without any error.
            try:
                request = idle_requests.get_nowait()
            except Empty:
                request = compiled_graph.create_infer_request()
            results = request.infer([tile[None]], share_inputs=tile.flags.writeable)
            idle_requests.put(request)
            # An output can also have the names of inner tensors that were fused into it.
            yield {name: value for port, value in results.items() for name in port.names & self._output_names}

    def _compile_graph(self, shape: tuple[int, ...]) -> tuple[ov.CompiledModel, SimpleQueue[ov.InferRequest]]:
        graph = self._graph.clone()
        graph.reshape([1, *shape])
        return self._core.compile_model(graph, "CPU", self._settings), SimpleQueue()


def crop_tile(frame: np.ndarray, crop: TileCrop) -> np.ndarray:
    """Returns a contiguous (H, W, 3) uint8 network input."""
    x0, y0, x1, y1 = crop.window
    mirrored = _pad_to_size(to_rgb(frame[y0:y1, x0:x1]), crop.mirrored_wh, cv2.BORDER_REFLECT)
    return np.ascontiguousarray(_pad_to_size(mirrored, crop.input_wh, cv2.BORDER_REPLICATE))


def _pad_to_size(tile: np.ndarray, size_wh: tuple[int, int], border_type: int) -> np.ndarray:
    right = size_wh[0] - tile.shape[1]
    bottom = size_wh[1] - tile.shape[0]
    return cv2.copyMakeBorder(tile, 0, bottom, 0, right, border_type) if right or bottom else tile
