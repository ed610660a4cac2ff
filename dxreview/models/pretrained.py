"""Load a published model strictly: a weight that its files lack is an error, never a random one."""

from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoTokenizer

from dxreview.errors import InputError, first_line
from dxreview.models.hub import model_folder
from dxreview.models.tensors import UNREADABLE, not_plain_weights


def read_config(name: str, architecture: Any = None) -> Any:
    try:
        config = AutoConfig.from_pretrained(model_folder(name, weights=False), trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name}: config.json is not that of a model built into transformers ({first_line(error)}). "
            "A model's own code is never run, so name another."
        ) from None
    needed = getattr(architecture, "config_class", None)  # an Auto class takes any
    if needed and config.model_type != needed.model_type:
        raise InputError(
            f"{name}: a {config.model_type} model, where the profile needs a {architecture.__name__}."
        )
    return config


def load_model(architecture: Any, name: str, dtype: torch.dtype = torch.float32, **options: Any) -> Any:
    """The model, frozen and in evaluation mode."""
    saved_as = read_config(name, architecture).architectures or []
    folder = model_folder(name)
    transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    # Flan-T5 draws a false warning about tied weights. What matters is checked below.
    transformers.logging.set_verbosity_error()
    try:
        model, report = architecture.from_pretrained(
            folder,
            dtype=dtype,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            weights_only=True,
            trust_remote_code=False,
            use_kernels=False,  # on a GPU the default would fetch compiled code from the Hub, and run it
            **options,
        )
    except UNREADABLE:
        raise not_plain_weights(name) from None
    except RuntimeError as error:  # a file cut short, or too little memory
        raise InputError(
            f"{name}: could not be loaded ({first_line(error)}). Run `dxreview doctor`."
        ) from None
    finally:
        transformers.logging.set_verbosity(verbosity)
    unfit = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    if type(model).__name__ in saved_as:  # else what is left over is another class's head
        unfit += report["unexpected_keys"]
    if unfit := [key for key in unfit if not key.startswith("pooler.") and "position_ids" not in key]:
        raise InputError(
            f"{name}: not a complete {type(model).__name__} (its weights do not fit at {min(unfit)}). "
            "Name a model of that kind in the profile."
        )
    return model.eval().requires_grad_(False)


def load_tokenizer(name: str, subfolder: str = "", **options: Any) -> Any:
    folder = model_folder(name, weights=False) / subfolder
    if not has_tokenizer(folder):
        # transformers would build an empty one, which turns every word into the unknown token.
        raise InputError(f"{folder}: no tokenizer here. Save the model's processor into its folder too.")
    # InstructBLIP's tokenizers are saved to cut on the left, which would drop a long caption's start.
    return AutoTokenizer.from_pretrained(
        folder, truncation_side="right", padding_side="right", trust_remote_code=False, **options
    )


def has_tokenizer(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in ("tokenizer.json", "vocab.*", "*.model"))
