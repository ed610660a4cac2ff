"""A run in several processes, one for each GPU, started by `accelerate launch`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

lazy import torch

from dxreview.errors import InputError
from dxreview.runs import RunFolder
lazy from training.sharing import processes


def local_gpus() -> int:
    """How many processes this one should start, or fewer than two if it should train by itself."""
    launched = "LOCAL_RANK" in os.environ or "ACCELERATE_MIXED_PRECISION" in os.environ
    return 0 if launched or not torch.distributed.is_nccl_available() else torch.cuda.device_count()


def launch(run: RunFolder, processes: int) -> dict[str, Any]:
    """Train in that many processes on this machine, and return their summary."""
    run.forget_outcome()
    options = (
        f"--multi_gpu --num_processes {processes} --num_machines 1 --main_process_port 0 "
        "--mixed_precision no --dynamo_backend no --module training"
    )
    status = subprocess.call([sys.executable, "-m", "accelerate.commands.launch", *options.split(), run.path])
    outcome = run.outcome()
    if outcome is None:
        raise RuntimeError(f"a training process was killed (status {status}), most likely for lack of memory")
    if outcome.error is not None:
        raise InputError(outcome.error)
    return outcome.summary


def open_run(path: Path) -> RunFolder:
    return _Member(path, int(os.environ["RANK"])) if "RANK" in os.environ else RunFolder(path)


class _Member(RunFolder):
    """The folder as one of several processes sees it. Only the first one's progress and model are kept."""

    def __init__(self, path: Path, rank: int) -> None:
        super().__init__(path)
        self._rank, self.lock = rank, path / f"lock{rank}"

    def report(self, stage: str, done: int = 0, total: int = 0, **values: float) -> None:
        if self._rank == 0:
            super().report(stage, done, total, **values)

    def execute(self, job: Callable[[RunFolder], dict[str, Any]]) -> int:
        def together(run: RunFolder) -> dict[str, Any]:
            self.forget_outcome()
            processes().wait_for_everyone()
            try:
                with tempfile.TemporaryDirectory() as unused:
                    self.model = Path(unused) if self._rank else self.model
                    summary = job(run)
                processes().wait_for_everyone()
            except RuntimeError:
                # One process failed and said why. The others only find that it has gone.
                if (first := self.outcome()) and first.error:
                    raise InputError(first.error) from None
                raise
            processes().destroy_process_group()
            return summary

        return super().execute(together)
