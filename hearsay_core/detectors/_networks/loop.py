"""Train a network, and score with it."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from hearsay_core.detectors._networks import Recipe
from hearsay_core.errors import HearsayError
from hearsay_core.features import device
from hearsay_core.store import Arrays

Build = Callable[[], nn.Module]
"""Makes a network from a batch of clips to one logit each, or to two: bona fide, then spoof.

It may have ``own_rates()``, which gives some of its parameters a learning rate of their own.
"""
_generator_in_use = threading.Lock()


def train(
    build: Build, batches: Iterable[tuple[np.ndarray, np.ndarray]], recipe: Recipe, seed: int
) -> Arrays:
    """Take a step for each batch, and return the last weights."""
    return device.call(partial(_train, build, batches, recipe, seed))


def _train(
    build: Build, batches: Iterable[tuple[np.ndarray, np.ndarray]], recipe: Recipe, seed: int
) -> Arrays:
    kind = device.kind()
    mixed = kind == "cuda"
    wide = not mixed or device.has_bfloat16()
    with _repeatable(seed):
        network = build().to(device.chosen()).train()
        optimiser = _optimiser(network, recipe)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, partial(rate_share, recipe))
        scaler = torch.GradScaler(kind, enabled=not wide)
        for clips, is_fake in batches:
            target = is_fake * (1 - recipe.label_smoothing) + recipe.label_smoothing / 2
            with torch.autocast(kind, torch.bfloat16 if wide else torch.float16, mixed):
                logits = network(_tensor(clips))
            loss = nn.functional.binary_cross_entropy_with_logits(
                _log_odds(logits), _tensor(target.astype(np.float32))
            )
            optimiser.zero_grad()
            scaler.scale(loss).backward()
            scaler.unscale_(optimiser)
            nn.utils.clip_grad_norm_(network.parameters(), recipe.gradient_clip)
            scaler.step(optimiser)
            scaler.update()
            schedule.step()
    weights = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    if not all(np.isfinite(value).all() for value in weights.values()):
        raise HearsayError("Training diverged. Lower the detector's learning_rate.")
    return weights


def score(build: Build, weights: Arrays, clips: Iterable[np.ndarray]) -> np.ndarray:
    """Score whole clips one by one: the one logit, or half of spoof less bona fide."""
    return device.call(partial(_score, build, weights, clips))


def _score(build: Build, weights: Arrays, clips: Iterable[np.ndarray]) -> np.ndarray:
    with _repeatable(0):
        network = build()
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    network.to(device.chosen()).eval()
    with torch.inference_mode():
        outputs = (network(_tensor(clip[None])) for clip in clips)
        return np.array([_log_odds(logits).item() / logits.shape[1] for logits in outputs])


def rate_share(recipe: Recipe, step: int) -> float:
    """Return the share of the peak learning rate at a step."""
    rising = math.floor(recipe.warm_up * recipe.steps)
    if step < rising:
        return (step + 1) / rising
    return (1 + math.cos(math.pi * (step - rising) / (recipe.steps - rising))) / 2


def _log_odds(logits: Tensor) -> Tensor:
    # Binary cross-entropy on the difference of two logits is their softmax cross-entropy.
    logits = logits.float()
    return logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]


def _tensor(values: np.ndarray) -> Tensor:
    return torch.tensor(values, device=device.chosen()).float()


def _optimiser(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    own: dict[nn.Parameter, float] = getattr(network, "own_rates", dict)()
    groups: dict[float, list[nn.Parameter]] = {}
    for parameter in network.parameters():
        groups.setdefault(own.get(parameter, recipe.learning_rate), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": parameters, "lr": rate} for rate, parameters in groups.items()],
        weight_decay=recipe.weight_decay,
        foreach=True,
    )


@contextmanager
def _repeatable(seed: int) -> Iterator[None]:
    """Seed torch's one global generator for this thread alone, and put it back afterwards."""
    with (
        _generator_in_use,
        torch.random.fork_rng(range(torch.cuda.device_count())),
        torch.backends.cudnn.flags(enabled=True, deterministic=True),
    ):
        torch.manual_seed(seed)
        yield
