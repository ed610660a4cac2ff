"""One step of AdamW on an objective."""

import ctypes
import platform
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from dxreview.models.hardware import best_device
from dxreview.profiles import Training
from training.sharing import average_gradients
lazy from training.loop import Objective

MAX_GRADIENT_NORM = 1.0
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


class Learner:
    def __init__(self, objective: Objective, settings: Training) -> None:
        self._objective = objective.to(best_device())
        self._weights = [weight for weight in objective.parameters() if weight.requires_grad]
        in_language_model = {id(weight) for weight in objective.language_model_weights()}
        groups: dict[float, list[nn.Parameter]] = {}
        for weight in self._weights:
            own = settings.language_model_learning_rate if id(weight) in in_language_model else None
            groups.setdefault(own or settings.learning_rate, []).append(weight)
        self.optimizer = torch.optim.AdamW(
            [{"params": weights, "peak": rate} for rate, weights in groups.items()],
            weight_decay=settings.weight_decay,
            fused=True,
        )
        _keep_freed_memory()

    def step(self, batch: Sequence[int], progress: float, rate: float, seed: int) -> dict[str, float] | None:
        """The loss and the objective's figures, or None if the step was left out for not being finite.
        `rate` is a share of the learning rate."""

        def backpropagate() -> tuple[Tensor, dict[str, float]]:
            torch.manual_seed(seed)
            loss, values = self._objective.train()(batch, progress)
            if loss.requires_grad:  # not in a process that had no share of the batch
                loss.backward()
            return loss.detach(), values

        loss, values = self._objective.spread.fitting(backpropagate)
        average_gradients(self._weights)
        norm = nn.utils.get_total_norm([weight.grad for weight in self._weights if weight.grad is not None])
        if is_finite := bool(loss.isfinite() and norm.isfinite()):
            for group in self.optimizer.param_groups:
                group["lr"] = group["peak"] * rate
            # The fused step divides by this as it goes, which saves clipping a pass over the gradients.
            self.optimizer.grad_scale = (norm / MAX_GRADIENT_NORM).clamp(min=1)  # type: ignore[attr-defined]
            self.optimizer.step()
        self.optimizer.zero_grad()
        return {"loss": loss.item()} | values if is_finite else None


def _keep_freed_memory() -> None:
    """glibc would hand a step's memory back to the system, and the next step would fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
