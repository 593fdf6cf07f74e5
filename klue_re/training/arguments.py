"""`TrainingArguments`, with defaults that suit this task."""

import os
from dataclasses import dataclass, field
from typing import Any

import torch
from accelerate.utils import parse_flag_from_env
from accelerate.utils.deepspeed import HfDeepSpeedConfig
from transformers import Trainer, TrainingArguments, get_scheduler

from modeling_klue_re.encoder_precision import can_autocast, fastest_dtype

from ..loading import has_accelerator

_CRITERIA = {"f1": "micro_f1", "micro_f1": "micro_f1", "auprc": "auprc", "accuracy": "accuracy", "loss": "loss"}

_POSITIVE = (
    "per_device_train_batch_size",
    "per_device_eval_batch_size",
    "gradient_accumulation_steps",
    "num_train_epochs",
)


@dataclass(repr=False)
class RelationTrainingArguments(TrainingArguments):
    output_dir: str = "outputs/model"
    per_device_train_batch_size: int = 32
    per_device_eval_batch_size: int = 32
    warmup_steps: float = 0.1
    weight_decay: float = 0.01
    logging_steps: float = 100
    eval_strategy: str | None = field(default=None, metadata={"choices": ["no", "steps", "epoch"]})  # type: ignore[assignment]
    save_strategy: str | None = field(default=None, metadata={"choices": ["no", "steps", "epoch", "best"]})  # type: ignore[assignment]
    save_steps: float | None = None  # type: ignore[assignment]
    save_total_limit: int = 2
    load_best_model_at_end: bool = True
    metric_for_best_model: str = "micro_f1"
    train_sampling_strategy: str = "group_by_length"
    restore_callback_states_from_checkpoint: bool = True
    ddp_find_unused_parameters: bool = False
    ddp_broadcast_buffers: bool = False
    bf16: bool | None = None  # type: ignore[assignment]
    fp16: bool | None = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        for name in _POSITIVE:
            if getattr(self, name) <= 0:
                raise ValueError(f"--{name} must be above 0")
        if min(self.seed, self.dataloader_num_workers) < 0:
            raise ValueError("--seed and --dataloader_num_workers must not be negative")
        if self.learning_rate < 0 or not 0 <= self.label_smoothing_factor < 1:
            raise ValueError("--learning_rate must not be negative, and --label_smoothing_factor must be from 0 to 1")
        criterion = self.metric_for_best_model.removeprefix("eval_")
        if criterion not in _CRITERIA:
            raise ValueError(f"--metric_for_best_model is {criterion!r}; choose from micro_f1, auprc, accuracy, loss")
        self.metric_for_best_model = _CRITERIA[criterion]
        self.eval_strategy = self.eval_strategy or ("steps" if self.eval_steps else "epoch")
        self.save_strategy = self.save_strategy or ("steps" if self.save_steps else "epoch")
        self.save_steps = self.save_steps or self.eval_steps or 500
        self.save_total_limit = self.save_total_limit and max(self.save_total_limit, 2)  # the best and the last
        self.use_cpu = self.use_cpu or not has_accelerator()
        self.dataloader_pin_memory = self.dataloader_pin_memory and not self.use_cpu
        self.disable_tqdm = bool(self.disable_tqdm)
        self._refuse_sharding()

        # Each evaluation is followed by a save, so the stock rule that their strategies match does not apply.
        keep_best, self.load_best_model_at_end = self.load_best_model_at_end, False
        super().__post_init__()
        self.load_best_model_at_end = keep_best
        if self.greater_is_better is None:
            self.greater_is_better = self.metric_for_best_model != "loss"
        if self.fp16 is None and self._would_choose(torch.float16):
            self.mixed_precision = "fp16"  # `Trainer` then scales the loss

    @property
    def precision(self) -> str:
        """For the model, which casts for itself: by the hardware, unless `bf16` says otherwise."""
        return "auto" if self.bf16 is None or self.fp16 else "bf16" if self.bf16 else "fp32"

    @property
    def n_gpu(self) -> int:
        """Several GPUs take a process each. With more in one, `Trainer` would use `DataParallel` and a larger batch."""
        return min(super().n_gpu, 1)

    def autocast_for(self, model_type: str) -> None:
        """Let `Trainer` do the casting, for a stock model."""
        if not can_autocast(model_type):
            self.mixed_precision = "no"
        elif self._would_choose(torch.bfloat16):
            self.mixed_precision = "bf16"

    def _would_choose(self, dtype: torch.dtype) -> bool:
        return self.bf16 is None and self.mixed_precision == "no" and fastest_dtype(self.device.type) == dtype

    def _refuse_sharding(self) -> None:
        deepspeed = self.deepspeed or os.environ.get("ACCELERATE_DEEPSPEED_CONFIG_FILE", "none")
        if (
            self.fsdp
            or self.parallelism_config
            or parse_flag_from_env("ACCELERATE_USE_FSDP")
            or os.environ.get("ACCELERATE_DEEPSPEED_ZERO_STAGE") == "3"
            or (deepspeed != "none" and HfDeepSpeedConfig(deepspeed).is_zero3())
        ):
            raise ValueError(
                "FSDP and ZeRO-3 split the weights, and klue-re needs them whole: "
                "use accelerate launch --multi_gpu, with --gradient_checkpointing if memory is short"
            )

    def try_optimizer(self) -> None:
        """Fail before the data loads if the optimizer is not installed or the schedule lacks a setting."""
        optimizer = torch.optim.SGD((model := torch.nn.Linear(1, 1)).parameters())
        Trainer.get_optimizer_cls_and_kwargs(self, model)  # type: ignore[arg-type]
        get_scheduler(self.lr_scheduler_type, optimizer, 1, 10, self.lr_scheduler_kwargs)  # type: ignore[arg-type]

    def take_hub_settings(self) -> dict[str, Any] | None:
        """Remove them: `Trainer` would upload checkpoints, and write the token into each."""
        settings = {"repo_id": self.hub_model_id, "public": self.hub_private_repo is False, "token": self.hub_token}
        wanted, self.push_to_hub, self.hub_token = self.push_to_hub, False, None
        return settings if wanted else None
