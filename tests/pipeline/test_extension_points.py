"""A new frame detector or decoder works without a change to any existing class."""

import numpy as np
import pytest
from drawing import CLASSES, create_surface, write_model, write_recipe

from tbm import Defects, Inspector, TbmError, Verdict
from tbm.pipeline.frame_detector import FrameDetections, FrameDetector
from tbm.postprocessing import registry
from tbm.runtime import DEMO_MODEL, read_card
from tbm.runtime.card import GRAPH_FILE


class DarkestPixelDetector(FrameDetector):
    def detect(self, frame, region):
        y, x = np.unravel_index(frame.argmin(), frame.shape)
        return FrameDetections(Defects([[x, y, x + 1, y + 1]], [0.8], [1]))


def test_custom_frame_detector_is_thresholded_and_measured(tmp_path):
    frame = create_surface()
    frame[70, 350] = 0
    inspector = Inspector(DarkestPixelDetector(), CLASSES, recipe=write_recipe(tmp_path, ""))
    result = inspector.inspect(frame)
    assert (result.verdict, result.defects.xyxy.tolist()) == (Verdict.NOK, [[350, 70, 351, 71]])
    assert result.measurements[0].length_mm == pytest.approx(0.02)
    assert Inspector(DarkestPixelDetector(), CLASSES, score=0.9).inspect(frame).verdict is Verdict.OK


@pytest.mark.slow
def test_registered_decoder_is_selected_by_model_card(tmp_path, monkeypatch):
    def decode_map_size(outputs, block_wh, min_score):
        assert "defect" not in outputs
        return Defects([[0, 0, *outputs["peak"].shape[::-1]]], [0.9], [0])

    checksums = read_card(DEMO_MODEL).checksums
    model_directory = write_model(tmp_path / "model", decoder="map_size", checksums=checksums)
    (DEMO_MODEL / GRAPH_FILE).copy_into(model_directory)
    with pytest.raises(TbmError, match="unknown decoder 'map_size'; the registered decoders are boxes, "):
        Inspector.load(model_directory, runtime="openvino")

    monkeypatch.setattr(registry, "_DECODERS", dict(registry._DECODERS))
    registry.register_decoder(registry.Decoder("map_size", decode_map_size, frozenset({"peak"})))
    result = Inspector.load(model_directory, runtime="openvino").inspect(create_surface(384, 320))
    assert (result.verdict, result.defects.xyxy.tolist()) == (Verdict.NOK, [[0, 0, 48, 40]])
