from transformers import BlipForConditionalGeneration

from dxreview.models.pretrained import load_model
from tests.tiny_models import write_blip


def test_a_model_is_loaded_without_kernels_from_the_hub(tmp_path):
    write_blip(tmp_path)
    assert not load_model(BlipForConditionalGeneration, str(tmp_path)).use_kernels
