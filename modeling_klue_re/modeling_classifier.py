"""What single models and ensembles share: their output, and saving."""

from typing import Any

from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput

from .configuration_relation import ClassifierConfig

Output = SequenceClassifierOutput | tuple[Tensor, ...]


class PairClassifier(PreTrainedModel):
    """Labels one entity pair.

    Attributes:
        precision: `auto` (bf16 where the hardware has it, else fp32), `fp32`, `bf16`, or `int8` for inference on a
            CPU. `from_pretrained` takes it too. It is not saved.
    """

    config: ClassifierConfig
    config_class: type[ClassifierConfig]
    precision: str
    _supports_sdpa = True

    @staticmethod
    def output(logits: Tensor, labels: Tensor | None, return_dict: bool | None) -> Output:
        loss: Any = None if labels is None else nn.functional.cross_entropy(logits, labels)
        output = SequenceClassifierOutput(loss=loss, logits=logits)
        return output.to_tuple() if return_dict is False else output

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        """Save with the code, under both auto classes: `register_for_auto_class` keeps only one."""

        def reference(instance: object) -> str:
            return f"{type(instance).__module__.rpartition('.')[2]}.{type(instance).__name__}"

        self.config.auto_map = {
            "AutoConfig": reference(self.config),
            "AutoModel": reference(self),
            "AutoModelForSequenceClassification": reference(self),
        }
        super().save_pretrained(*args, **kwargs)
