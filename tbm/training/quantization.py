"""Post-training INT8 quantization of the exported graph."""

import logging
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import openvino as ov
from openvino import opset13
from openvino.passes import ConstantFolding, Manager

from tbm.runtime.backends.openvino import get_core
from tbm.runtime.card import GRAPH_FILE, INT8_FILES, compute_checksum
from tbm.runtime.detector import get_input_wh
from tbm.tiling.layout import Layout
from tbm.training.config import PatchSettings
from tbm.training.data.cache import FrameCache
from tbm.training.data.sampler import PatchSampler

CALIBRATION_PIXELS = 6_000_000
"""The total area of the calibration blocks. Half of the blocks contain a defect."""
BAND_CALIBRATION_WH = (256, 256)
ATTENTION_OP_TYPES = ["Subtract", "Multiply", "Divide", "ReduceMean", "ReduceSum"]
"""These stay in float32: 256 levels cannot represent squared deviations, and quantizing them saves no time."""


def sample_calibration_blocks(cache: FrameCache, layout: Layout) -> list[np.ndarray]:
    size_wh = BAND_CALIBRATION_WH if layout.bands else get_input_wh(layout)
    sampler = PatchSampler(cache, PatchSettings(size_wh=size_wh, batch=1, near_defects=0.5), seed=0)
    return [sampler[index].pixels for index in range(max(8, CALIBRATION_PIXELS // (size_wh[0] * size_wh[1])))]


def quantize_graph(model_directory: Path, blocks: Sequence[np.ndarray]) -> dict[str, int]:
    """Writes the INT8 graph into `model_directory`, and returns its files' checksums."""
    graph = get_core().read_model(model_directory / GRAPH_FILE)
    # Without constant folding, weights that the graph computes, as in scout's stem, would stay in float32.
    pass_manager = Manager()
    pass_manager.register_pass(ConstantFolding())
    pass_manager.run_passes(graph)
    kernels = {
        name: weights.data.copy()
        for name, weights in _find_weight_nodes(graph).items()
        if _has_type(weights, "Constant")
    }
    quantized_graph = _quantize_with_nncf(graph, blocks)
    _set_input_range(quantized_graph)
    for name, weights in _find_weight_nodes(quantized_graph).items():
        if name in kernels and _has_type(weights, "Multiply"):
            _round_with_error_diffusion(weights, kernels[name])
    ov.save_model(quantized_graph, model_directory / INT8_FILES[0], compress_to_fp16=False)
    return {name: compute_checksum(model_directory / name) for name in INT8_FILES}


def _quantize_with_nncf(graph: ov.Model, blocks: Sequence[np.ndarray]) -> ov.Model:
    # Importing NNCF makes torch warn of a missing CUDA.
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)
    import nncf
    from nncf.quantization.range_estimator import RangeEstimatorParametersSet

    nncf.set_log_level(logging.ERROR)
    with redirect_stdout(StringIO()):  # NNCF prints progress bars.
        return nncf.quantize(
            graph,
            nncf.Dataset([block[None] for block in blocks]),
            preset=nncf.QuantizationPreset.MIXED,
            subset_size=len(blocks),
            ignored_scope=nncf.Scope(names=_find_postprocessing_nodes(graph), types=ATTENTION_OP_TYPES, validate=False),
            advanced_parameters=nncf.AdvancedQuantizationParameters(
                # Without VNNI, sums of full 8-bit products saturate, and the line PC may not be the one that checked.
                overflow_fix=nncf.OverflowFix.ENABLE,
                # NNCF's default averages per-sample ranges, which clips the rare large activations of defects.
                activations_range_estimator_params=RangeEstimatorParametersSet.MINMAX,
                # It would compensate for the rounding that `_round_with_error_diffusion` replaces.
                disable_bias_correction=True,
            ),
        )


def _has_type(node: ov.Node, type_name: str) -> bool:
    return node.get_type_name() == type_name


def _get_input_node(node: ov.Node, index: int = 0) -> ov.Node:
    return node.input_value(index).get_node()


def _find_weight_nodes(graph: ov.Model) -> dict[str, ov.Node]:
    """Returns the node that supplies each convolution's kernel, by the convolution's name."""
    return {
        node.get_friendly_name(): _get_input_node(node, 1) for node in graph.get_ops() if _has_type(node, "Convolution")
    }


def _round_with_error_diffusion(weights: ov.Node, kernel: np.ndarray) -> None:
    """Requantizes `kernel`, carrying each weight's rounding error to the next, so that they cancel on flat input.

    Independent errors accumulate, and a brightness change then activates the first layer as much as a faint defect.
    """
    scaled_weights = (kernel.astype(float) / _get_input_node(weights, 1).data).reshape(len(kernel), -1)
    integer_weights = np.diff(scaled_weights.cumsum(axis=1).round(), axis=1, prepend=0).reshape(kernel.shape)
    _get_input_node(_get_input_node(weights)).output(0).replace(
        opset13.constant(integer_weights.astype(np.int8)).output(0)
    )


def _set_input_range(graph: ov.Model) -> None:
    """Sets the input's quantization range to 0..255, so that uint8 pixels are neither clipped nor copied."""
    for node in graph.get_ops():
        if (
            _has_type(node, "FakeQuantize")
            and _has_type(_get_input_node(node), "Convert")
            and _is_uint8(_get_input_node(_get_input_node(node)))
        ):
            limits = np.array([0, 255, 0, 255], np.float32)
            node.output(0).replace(opset13.fake_quantize(node.input_value(0), *limits, levels=256).output(0))


def _is_uint8(node: ov.Node) -> bool:
    return bool(node.get_element_type() == ov.Type.u8)


def _find_postprocessing_nodes(graph: ov.Model) -> list[str]:
    """Returns the nodes that feed no convolution. They compute scores and coordinates, which need over 256 levels."""
    network_nodes: set[str] = set()
    for node in reversed(graph.get_ordered_ops()):
        if node.get_type_name().endswith("Convolution") or node.get_name() in network_nodes:
            network_nodes |= {node.get_name(), *(source.get_node().get_name() for source in node.input_values())}
    return [node.get_friendly_name() for node in graph.get_ordered_ops() if node.get_name() not in network_nodes]
