"""What a saved model's folder holds."""

import json
from hashlib import file_digest
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files

from modeling_klue_re.ensemble_tokenizer import MEMBERS_FILE
from modeling_klue_re.entailment_tokenizer import TAGGER_FILE

SUMMARY_FILE = "training_run.json"
ONNX_FILE = "model.onnx"
HEADS_FILE = "heads.safetensors"  # those layers of an export that are not in its graph
SETTINGS_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", MEMBERS_FILE, TAGGER_FILE)
_WEIGHTS = ("model.safetensors", "model-?????-of-?????.safetensors", "model.safetensors.index.json")


def read_json(path: Path) -> dict[str, Any]:
    """Empty unless the file holds a whole JSON object."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def read_summary(folder: Path) -> dict[str, Any]:
    return read_json(folder / SUMMARY_FILE)


def is_exported(name: str | Path) -> bool:
    return Path(name, ONNX_FILE).is_file() and not Path(name, "model.safetensors").exists()


def data_files(folder: Path) -> list[Path]:
    """The weights, config and tokenizer."""
    weights = (ONNX_FILE, f"{ONNX_FILE}.data", HEADS_FILE) if is_exported(folder) else _WEIGHTS
    return [path for pattern in (*SETTINGS_FILES, *weights) for path in sorted(folder.glob(pattern))]


def code_files(folder: Path) -> list[Path]:
    """The modules that the config and the tokenizer name, and all that those import."""
    config, tokenizer = read_json(folder / "config.json"), read_json(folder / "tokenizer_config.json")
    classes = [
        *config.get("auto_map", {}).values(),
        *(pipeline["impl"] for pipeline in config.get("custom_pipelines", {}).values()),
        *tokenizer.get("auto_map", {}).get("AutoTokenizer", []),
    ]
    # A model that was loaded from the Hub and saved again names its code as "user/name--module.Class".
    named = {folder / f"{Path(name.rpartition('--')[2]).stem}.py" for name in classes if name}
    return sorted(named.union(*(map(Path, get_relative_import_files(path)) for path in named)))


def model_identity(name: str | Path) -> str:
    """A local model counts by its weights, since it may have been trained again in the same folder."""
    if Path(name).is_file():  # a schema
        return digest(Path(name))
    files = sorted(Path(name).glob("*.safetensors")) or sorted(Path(name).glob("pytorch_model*.bin"))
    return " ".join(map(digest, data_files(Path(name)) if is_exported(name) else files)) or str(name)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
