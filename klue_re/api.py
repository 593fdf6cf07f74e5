"""The functions of the library."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import data_scripts

from .pages.notebook import Rows

if TYPE_CHECKING:
    from .prediction import Model


def read(source: Any, **options: Any) -> Rows:
    """Read records, documents, plain texts or predictions, whichever `source` holds, as a list of checked dicts.

    Args:
        source: a file in any format, a folder, a list of dicts, a DataFrame or a `datasets` object.
        options: `columns`, `label_order`, `skip_bad_rows` and `negative_label`, as the flags of those names.
    """
    return Rows(data_scripts.read(source, **options))


def train(data: Any = None, validation: Any = None, *, recipe: str | Path | None = None, **flags: Any) -> "Model":
    """Train a model, save it in `output_dir`, and return it. The same call resumes a run that was stopped.

    Args:
        data: labelled records or documents, as `read` takes them.
        validation: the same, to choose the best checkpoint. By default, a tenth of `data` is held out.
        recipe: a YAML file of flags, or the name of a bundled one.
        flags: any flag of `klue-re train`, such as `architecture="joint"` or `max_steps=500`. With
            `schema_file`, a path or a dict, `data` may be small or missing.
    """
    from .training.flags import with_recipe
    from .training.launch import launch

    if flags.get("negative_label", "") is None:  # as in `read`; for any other flag, None means that it is not set
        flags["negative_label"] = "none"
    trained = launch(with_recipe(recipe, {"train_file": data, "validation_file": validation} | flags))
    return load(trained.folder, use_cpu=trained.on_cpu)


def load(name: str | Path | dict[str, Any], **options: Any) -> "Model":
    """Load a trained model from a folder or the Hub. None of the model's own code is run.

    Args:
        name: a folder, or a name on the Hub. Or a schema, as a file or a dict, which needs no training.
            `entailment_model` names the model that answers for it, and `word_list` takes files, or a dict from each
            type to its names.
        options: `precision`, `f1_tolerance`, `use_cpu`, `ner_model`, `ner_types` and `language`, as the flags of
            `klue-re predict`, and `revision`, which pins a version on the Hub.
    """
    from .prediction import Model

    return Model(name, **options)


def new_model(data: Any, **flags: Any) -> tuple[Any, Any]:
    """An untrained model that labels pairs, and its tokenizer, for a `Trainer` or a loop of your own.

    Args:
        data: labelled records, as `read` takes them. They decide the labels and the entity types.
        flags: those of `klue-re train` that shape a model, such as `model_name_or_path` and `architecture`.
    """
    from .training.pairs.task import untrained

    return untrained({"train_file": data} | flags)
