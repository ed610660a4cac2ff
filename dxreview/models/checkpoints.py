"""A published captioner, with a user's own fine-tuning laid over it: a LoRA adapter, or a file of weights."""

import json
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import BlipForConditionalGeneration, InstructBlipForConditionalGeneration
lazy from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict

from dxreview.errors import InputError
from dxreview.models.hub import model_folder, revision, weight_files
from dxreview.models.pretrained import load_model, read_config
from dxreview.models.tensors import misfit, read_tensors, renamed
from dxreview.profiles import BlipCaptioner, InstructBlipCaptioner, PublishedCaptioner

ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")

_ARCHITECTURES: dict[str, Any] = {
    "instructblip": InstructBlipForConditionalGeneration,
    "blip": BlipForConditionalGeneration,
}
# LAVIS's names for InstructBLIP's weights, and transformers'. The first that fits is used.
_LAVIS_NAMES = {
    "Qformer.bert.embeddings.LayerNorm.": "qformer.embeddings.layernorm.",
    "Qformer.bert.": "qformer.",
    "t5_proj.": "language_projection.",
    "llm_proj.": "language_projection.",
    "ln_vision.": "vision_model.post_layernorm.",
    "t5_model.": "language_model.",
}
_FIX = "Name the model that it was trained from in the profile."
# A file must hold one of these whole. Less is a checkpoint of something else, or one that was cut short.
_WHOLE_PARTS = ("qformer.", "text_decoder.bert.")


def load_published(settings: InstructBlipCaptioner | BlipCaptioner) -> Any:
    _supported_config(settings)
    model = load_model(_ARCHITECTURES[settings.kind], settings.model)
    return model if settings.checkpoint is None else _laid_over(model, settings, "cpu")


def check_published(settings: InstructBlipCaptioner | BlipCaptioner) -> None:
    """Raise what `load_published` would, from names and shapes alone. No weights are downloaded."""
    with torch.device("meta"):
        model = _ARCHITECTURES[settings.kind](_supported_config(settings))
    if Path(settings.model).is_dir():
        files = weight_files(model_folder(settings.model))
        weights = {name: each for file in files for name, each in read_tensors(file, device="meta").items()}
        known = model.state_dict(keep_vars=True)
        given = {id(known[name]) for name in weights.keys() & known.keys()}  # a tied weight is saved once
        if fault := misfit(weights, known, [name for name in known if id(known[name]) not in given]):
            raise InputError(
                f"{settings.model}: not a complete {type(model).__name__}: {fault}. "
                "Save it with save_pretrained, unquantised and with any adapter merged."
            )
    if settings.checkpoint is not None:
        _laid_over(model, settings, "meta")


def published_identity(settings: PublishedCaptioner) -> str:
    """Changes with the weights. A checkpoint counts, since LAVIS trains the vision encoder's last layer."""
    sources = [model_folder(settings.model), *([Path(settings.checkpoint)] if settings.checkpoint else [])]
    return "-".join(["blip", *map(revision, sources)])


def adapter_settings(folder: Path) -> dict[str, Any]:
    try:
        settings = json.loads((folder / ADAPTER_CONFIG).read_bytes())
        kind = settings["peft_type"]
    except OSError, ValueError, LookupError, TypeError:
        raise InputError(
            f"{folder}: no readable {ADAPTER_CONFIG}. Give the folder that PEFT's save_pretrained wrote."
        ) from None
    if kind != "LORA":
        raise InputError(f"{folder}: a {kind} adapter, not LoRA. Merge it into its model, and give that.")
    return settings


def adapter_weights(folder: Path, device: str) -> dict[str, Tensor]:
    files = [folder / name for name in ADAPTER_WEIGHTS]
    return read_tensors(next(filter(Path.exists, files), files[0]), device=device)


def _supported_config(settings: InstructBlipCaptioner | BlipCaptioner) -> Any:
    config = read_config(settings.model, _ARCHITECTURES[settings.kind])
    if settings.kind == "instructblip" and config.text_config.model_type != "t5":
        raise InputError(
            f"{settings.model}: an InstructBLIP over {config.text_config.model_type} cannot be trained here. "
            "Use one over Flan-T5, or name this one under [prompted] in the profile for its captions alone."
        )
    return config


def _laid_over(model: Any, settings: PublishedCaptioner, device: str) -> Any:
    checkpoint = Path(str(settings.checkpoint))
    problem = f"{checkpoint}: not a checkpoint of {settings.model}"
    if checkpoint.is_dir():
        return _with_adapter(model, checkpoint, problem, device)
    weights = _under_present_names(read_tensors(checkpoint, device=device))
    known = model.state_dict()
    _require_fit(weights, known, [name for name in known if name.startswith(_WHOLE_PARTS)], problem)
    if device != "meta":
        model.load_state_dict(weights, strict=False)
    return model


def _with_adapter(model: Any, folder: Path, problem: str, device: str) -> Any:
    adapter_settings(folder)
    weights = adapter_weights(folder, device)
    config = LoraConfig.from_pretrained(str(folder))
    # A task only picks a wrapper for running the model, and merging needs none.
    config.task_type = config.base_model_name_or_path = None
    try:
        with warnings.catch_warnings(action="ignore"):
            adapted = get_peft_model(model, config)
    except ValueError as error:
        raise InputError(f"{problem}: {str(error).partition('. ')[0]}. {_FIX}") from None
    needed = get_peft_model_state_dict(adapted, save_embedding_layers=False)
    known = get_peft_model_state_dict(adapted, save_embedding_layers=weights.keys() != needed.keys())
    _require_fit(weights, known, list(needed), problem)
    if device == "meta":
        return model
    set_peft_model_state_dict(adapted, weights)
    return adapted.merge_and_unload().eval().requires_grad_(False)


def _require_fit(
    weights: dict[str, Tensor], known: dict[str, Tensor], needed: list[str], problem: str
) -> None:
    if fault := misfit(weights, known, needed):
        raise InputError(f"{problem}: {fault}. {_FIX}")


def _under_present_names(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    weights = renamed(
        renamed(weights, {"module.": ""}), _LAVIS_NAMES
    )  # DistributedDataParallel adds the first
    return {
        name.replace("attention.self.", "attention.attention.")
        if name.startswith("qformer.")
        else name: tensor
        for name, tensor in weights.items()
    }
