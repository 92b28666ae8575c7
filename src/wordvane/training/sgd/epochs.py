"""The epoch loop: loss tracking, progress, checkpoints and divergence detection."""

import math
import time
from collections.abc import Callable
from functools import partial

from wordvane.exceptions import Option, TrainingError
from wordvane.options.training import EpochCallback
from wordvane.training.callback import Epoch
from wordvane.training.config import SgdConfig
from wordvane.training.sgd.checkpoint import Checkpoint, TrainingPosition
from wordvane.training.sgd.model import WARMUP_EPOCH, SgdModel, StepResult
from wordvane.utils.progress import log_info, track_progress, warn
from wordvane.vectors.vectors import Vectors

_CHECKPOINT_INTERVAL_SECONDS = 300
_LOG_INTERVAL_SECONDS = 0.5
# Thresholds on the ratio of the mean loss to that of an untrained model.
_MAX_STEP_LOSS_RATIO = 20
_MAX_FINAL_LOSS_RATIO = 1.05
_UNTRAINED_LOSS_RATIO = 0.99


def run_epochs(
    model: SgdModel[SgdConfig],
    *,
    first_epoch: int,
    checkpoint: Checkpoint | None,
    callback: EpochCallback | None,
    build_vectors: Callable[[list[float]], Vectors],
) -> list[float]:
    """Train the model to the end of its last epoch.

    Args:
        model: An initialized model.
        first_epoch: 0, or WARMUP_EPOCH. Ignored when resuming from a checkpoint.
        checkpoint: Restored if its file exists, and saved periodically and after each epoch.
        callback: Called after each epoch other than the warm-up.
        build_vectors: Builds the current vectors from the losses so far, for the callback.

    Returns:
        The mean loss of each epoch other than the warm-up.

    Raises:
        TrainingError: If training diverges or there are no training examples.
    """
    epoch_count = model.config.epochs
    restored_position = checkpoint.restore(model.get_state()) if checkpoint else None
    position = restored_position or TrainingPosition(epoch=first_epoch)
    total_steps = (epoch_count - position.epoch) * model.steps_per_epoch - position.step
    completed_steps = item_count = 0
    start_time = last_save_time = last_log_time = time.monotonic()
    with track_progress("Training", total_steps) as advance:
        while position.epoch < epoch_count:
            is_warmup = position.epoch == WARMUP_EPOCH
            label = "Warm-up" if is_warmup else f"Epoch {position.epoch + 1}/{epoch_count}"
            for result in model.run_epoch(position.epoch, position.step):
                check_step_loss(model, position.epoch, result)
                position.step += 1
                position.loss += result.loss
                position.examples += result.example_count
                completed_steps += 1
                item_count += result.item_count
                now = time.monotonic()
                speed = item_count / max(now - start_time, 1e-9)
                loss = position.loss / max(position.examples, 1)
                status = f"{label}, loss {loss:.4f}, {speed / 1e6:.2f}M {model.throughput_unit}/s"
                advance(1, status)
                is_save_due = now - last_save_time > _CHECKPOINT_INTERVAL_SECONDS
                if checkpoint and is_save_due and position.step < model.steps_per_epoch:
                    checkpoint.save(model.get_state(), position)
                    last_save_time = time.monotonic()
            losses = [] if is_warmup else [*position.losses, loss]
            position = TrainingPosition(epoch=position.epoch + 1, losses=losses)
            if checkpoint:
                checkpoint.save(model.get_state(), position)
                last_save_time = time.monotonic()
            seconds_left = (now - start_time) * (total_steps - completed_steps) / completed_steps
            if now - last_log_time > _LOG_INTERVAL_SECONDS or position.epoch == epoch_count:
                last_log_time = now
                log_info(f"{status}, {seconds_left:.0f} s left")
            if callback and not is_warmup:
                callback(
                    Epoch(
                        number=position.epoch,
                        epochs=epoch_count,
                        loss=loss,
                        speed=speed,
                        seconds_left=seconds_left,
                        vectors=partial(build_vectors, losses),
                    )
                )
    _check_final_loss(model, position.losses)
    return position.losses


def make_divergence_error(config: SgdConfig, epoch: int, loss: float) -> TrainingError:
    """Return the error for a run that diverged to `loss` in the zero-based `epoch`."""
    symptom = f"loss {loss:.3g}" if math.isfinite(loss) else "numeric overflow"
    return TrainingError(
        f"training diverged in epoch {max(epoch, 0) + 1} ({symptom}): ",
        Option("learning_rate", config.learning_rate),
        " is too high for this corpus",
    )


def check_step_loss(model: SgdModel[SgdConfig], epoch: int, result: StepResult) -> None:
    """Raise `TrainingError` if the loss of one step shows that training has diverged."""
    max_loss = _MAX_STEP_LOSS_RATIO * max(1, model.baseline_loss) * result.example_count
    if math.isnan(result.loss) or result.loss > max_loss:
        raise make_divergence_error(model.config, epoch, result.loss / result.example_count)


def _check_final_loss(model: SgdModel[SgdConfig], losses: list[float]) -> None:
    if not any(losses):
        raise TrainingError(
            "no training examples: no two words co-occur; use longer lines or ", Option("sample", 0)
        )
    if losses[-1] > _MAX_FINAL_LOSS_RATIO * max(1, model.baseline_loss):
        raise make_divergence_error(model.config, len(losses) - 1, losses[-1])
    if losses[-1] > _UNTRAINED_LOSS_RATIO * model.baseline_loss:
        warn(
            f"the model learned almost nothing (loss {losses[-1]:.3g}, untrained loss "
            f"{model.baseline_loss:.3g}), so its vectors are nearly random; add text, increase ",
            Option("epochs", model.config.epochs),
            " or use ",
            Option("method", "svd"),
        )
