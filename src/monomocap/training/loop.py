"""The training loop, shared by all lifters."""

import copy
import hashlib
import math
import os
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import nn

from monomocap.core import InputError, MonomocapError, Progress, silent
from monomocap.training.checkpoint import read_checkpoint, write_checkpoint
from monomocap.training.curves import draw_curves
from monomocap.training.data import Source, Sources, to_tensors
from monomocap.training.networks.base import Network, Tensors
from monomocap.training.networks.layers import Block
from monomocap.training.onnx_file import load_weights, write_onnx
from monomocap.training.recipe import Recipe, TrainingOptions
from monomocap.training.validation import error_table, validate

LARGEST_GRADIENT_NORM = 1.0
# Streams of random numbers, kept apart so that validation never depends on how far training has got.
_BATCHES, _DROPOUT, _VALIDATION = range(3)


class _Objective(nn.Module):
    """Distributed training averages gradients only for what passes through a module's `forward`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Tensors) -> Tensors:
        return self.network.losses(batch)


class Run:
    """A network with its optimisers, history and folder.

    Every step's randomness follows from the seed and the step's number, so a resumed run equals an unbroken one.
    """

    def __init__(self, recipe: Recipe, out: Path, sources: Sources, start_from: Path | None = None) -> None:
        self.recipe, self.options, self.out, self.sources = recipe, recipe.training, out, sources
        self.start_from = start_from
        # Switches in a recipe leave some parameters unused; and several processes share a CPU only if told so.
        sharing = DistributedDataParallelKwargs(find_unused_parameters=True)
        self.accelerator = Accelerator(cpu=not torch.cuda.is_available(), kwargs_handlers=[sharing])
        torch.manual_seed(self.options.seed)
        self.network = recipe.build().to(self.accelerator.device)
        if start_from is not None:
            load_weights(self.network, start_from)
        self.average = copy.deepcopy(self.network).eval()
        self.first_weights = copy.deepcopy(self.network.state_dict())
        self.optimizers = _optimizers(self.network, self.options)
        self.history: list[dict[str, float]] = []
        self.checkpoint = out / "checkpoint.pt"
        self.held_out = [
            self._batch(sources.validation, _VALIDATION, number) for number in range(self.options.validation_batches)
        ]
        self.origin = [sources.digest, start_from and hashlib.sha256(start_from.read_bytes()).hexdigest()]
        if self.checkpoint.exists():
            self._resume(read_checkpoint(self.checkpoint))
        elif start_from is not None:
            self._validate({"step": 0})

    def train(self, progress: Progress = silent) -> None:
        """Take the steps that remain."""
        options, device = self.options, self.accelerator.device
        if options.compile and shutil.which(os.environ.get("CXX", "c++")):
            for block in (module for module in self.network.modules() if isinstance(module, Block)):
                block.compile(dynamic=False)
        objective = self.accelerator.prepare_model(_Objective(self.network))
        low_precision = options.precision == "bf16" or (options.precision == "auto" and _has_fast_bfloat16(device))
        recent = defaultdict(list)
        for step in range(int(self.history[-1]["step"]) if self.history else 0, options.steps):
            batch = self._batch(
                self.sources.training, _BATCHES, step % (self.recipe.data.distinct_batches or options.steps)
            )
            torch.manual_seed(self._rng(_DROPOUT, step).integers(2**62))
            with (
                torch.autocast(device.type, torch.bfloat16, low_precision),
                torch._dynamo.config.patch(recompile_limit=64),
            ):
                losses = objective(batch)
            loss = torch.stack(list(losses.values())).sum()
            self.accelerator.backward(loss)
            self._update(step, loss)
            for name, value in (losses | {"loss": loss}).items():
                recent[name].append(value.item())
            if (step + 1) % options.checkpoint_steps == 0 or step + 1 == options.steps:
                self._record({"step": step + 1} | {name: float(np.mean(values)) for name, values in recent.items()})
                recent.clear()
            if self.accelerator.is_main_process:
                progress("Training", step + 1, options.steps)

    def export(self) -> Path:
        """Write the averaged network as a file that `monomocap.run(model=...)` takes."""
        path = self.out / "model.onnx"
        if self.accelerator.is_main_process:
            notes = error_table(self.average, self.held_out) | {"recipe": self.recipe.model_dump(mode="json")}
            write_onnx(self.average, path, notes, self.start_from)
        self.accelerator.wait_for_everyone()
        return path

    def _rng(self, stream: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.options.seed, stream, number, self.accelerator.process_index])

    def _batch(self, source: Source, stream: int, number: int) -> Tensors:
        shape = self.options.batches[number % len(self.options.batches)]
        return to_tensors(source(self._rng(stream, number), shape), self.network, self.accelerator.device)

    def _update(self, step: int, loss: torch.Tensor) -> None:
        gradient_norm = nn.utils.clip_grad_norm_(self.network.parameters(), LARGEST_GRADIENT_NORM)
        if not (loss + gradient_norm).isfinite():
            raise self._diverged(step + 1)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = learning_rate(self.options, step)
            optimizer.step()
            optimizer.zero_grad()
        # Early on, the average is kept short, or it would mostly remember the untrained network.
        fresh = 1 - min(self.options.averaging, step / (step + 9))
        means, retained = self.average.state_dict(), self.options.retain if self.start_from else 0
        for name, now in self.network.state_dict().items():
            mean, first = means[name], self.first_weights[name]
            mean.copy_(mean.lerp(now.lerp(first, retained), fresh) if mean.is_floating_point() else now)

    def _validate(self, losses: dict[str, float]) -> None:
        figures = validate(self.average, self.held_out)
        if not all(map(math.isfinite, figures.values())):
            raise self._diverged(int(losses["step"]))
        self.history.append(losses | {f"validation_{name}": value for name, value in figures.items()})

    def _record(self, losses: dict[str, float]) -> None:
        self._validate(losses)
        if self.accelerator.is_main_process:
            parts = {name: part.state_dict() for name, part in self._parts().items()}
            facts = {"history": self.history, "identity": self._identity(), "origin": self.origin}
            write_checkpoint(self.checkpoint, parts | facts)
            draw_curves(self.history, self.out)

    def _resume(self, state: dict[str, Any]) -> None:
        if state["identity"] != self._identity():
            raise InputError(f"{self.checkpoint}: belongs to another network or optimizer; choose another folder")
        if state.get("origin", self.origin) != self.origin:
            raise InputError(f"{self.checkpoint}: its run had other data or another --start-from; choose another --out")
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.history = state["history"]

    def _parts(self) -> dict[str, Any]:
        optimizers = {f"optimizer_{number}": optimizer for number, optimizer in enumerate(self.optimizers)}
        return {"network": self.network, "average": self.average} | optimizers

    def _identity(self) -> list[Any]:
        return [self.recipe.lifter, self.recipe.network, self.options.optimizer]

    def _diverged(self, step: int) -> MonomocapError:
        kept = f"; {self.checkpoint} still holds step {self.history[-1]['step']}" if self.checkpoint.exists() else ""
        return MonomocapError(f"the loss diverged at step {step}: lower the learning rate{kept}")


def learning_rate(options: TrainingOptions, step: int) -> float:
    """Return the rate for a step: a warm-up, decay by the epoch, and a cool-down."""
    warm = min(1, (step + 1) / max(options.warmup_steps, 1))
    cool = min(1, (options.steps - step) / max(options.cooldown_share * options.steps, 1))
    return options.learning_rate * warm * cool * options.decay ** (step // options.epoch_steps)


def _optimizers(network: Network, options: TrainingOptions) -> list[torch.optim.Optimizer]:
    """Muon, if it is chosen, takes the matrices of the linear layers; AdamW takes everything else."""
    matrices = [module.weight for module in network.modules() if isinstance(module, nn.Linear)]
    others = [parameter for parameter in network.parameters() if all(parameter is not matrix for matrix in matrices)]
    rest = torch.optim.AdamW(others, weight_decay=0, fused=True)
    if options.optimizer == "adamw":
        return [torch.optim.AdamW(matrices, weight_decay=options.weight_decay, fused=True), rest]
    return [torch.optim.Muon(matrices, weight_decay=options.weight_decay, adjust_lr_fn="match_rms_adamw"), rest]


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
