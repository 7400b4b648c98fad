"""Exports a trained detector's weights and ONNX graph, and creates its model card."""

import warnings
from pathlib import Path

import torch
from safetensors.torch import save
from torch import nn

import tbm
from tbm.errors import TbmError
from tbm.models import wrap_detector
from tbm.postprocessing.registry import get_decoder
from tbm.runtime.card import GRAPH_FILE, WEIGHTS_FILE, ModelCard, compute_checksum
from tbm.runtime.detector import get_input_wh
from tbm.tiling.layout import STRIDE, Layout
from tbm.training.data.preparation import TrainingData
from tbm.training.fitting import FitResult
from tbm.training.trainer import get_training_precision


def export_model(result: FitResult, data: TrainingData, model_directory: Path) -> ModelCard:
    """Writes the network into `model_directory`. Returns its card, which has no threshold yet and is not written."""
    job = result.job
    model_directory.mkdir(parents=True, exist_ok=True)
    return ModelCard(
        name=job.config.name,
        classes=data.dataset.classes,
        preprocessing=job.preprocessing,
        layout=job.config.layout,
        decoder=wrap_detector(job.detector).decoder_name,
        outlines=data.statistics.outlines,
        capture=data.statistics.capture,
        mask=data.statistics.mask,
        score=0,
        checksums=export_network(job.detector, job.config.layout, model_directory),
        config=job.config.model_dump(mode="json"),
        training={
            "tbm": tbm.__version__,
            "seed": job.seed,
            "steps": result.state.step,
            "patches": result.patch_count,
            "precision": get_training_precision(),
            **data.provenance,
        },
    )


def export_network(detector: nn.Module, layout: Layout, model_directory: Path) -> dict[str, int]:
    """Writes the weights and the graph into `model_directory`, and returns their checksums by file name."""
    wrapper = wrap_detector(detector).cpu().eval()
    weights = {key: value.contiguous() for key, value in detector.state_dict().items()}
    # A network with NaN weights can detect nothing, and would pass every frame.
    if not all(value.isfinite().all() for value in weights.values()):
        raise TbmError("training diverged: a weight is not finite. Lower optim_wrapper.optimizer.lr in the config.")
    (model_directory / WEIGHTS_FILE).write_bytes(save(weights))

    width, height = (2 * STRIDE, 2 * STRIDE) if layout.bands else get_input_wh(layout)
    example = torch.randint(256, (1, height, width, 3), dtype=torch.uint8)
    with torch.no_grad(), warnings.catch_warnings():
        # The tracer warns of every size that it fixes; the tests compare the graphs with torch on other blocks.
        warnings.simplefilter("ignore")
        outputs = wrapper.detect(example)[0]
        output_axes = {
            name: {0: "defects"} for name in get_decoder(wrapper.decoder_name).per_defect_outputs if name in outputs
        }
        torch.onnx.export(
            wrapper,
            (example,),
            str(model_directory / GRAPH_FILE),
            input_names=["block"],
            output_names=list(outputs),
            dynamic_axes={"block": {1: "height", 2: "width"}} if layout.bands else output_axes,
            opset_version=17,
            dynamo=False,
        )
    return {name: compute_checksum(model_directory / name) for name in (WEIGHTS_FILE, GRAPH_FILE)}
