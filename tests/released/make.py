"""Makes `models.tar.xz`: tiny models and prediction files of each format version, as its release wrote them.

    python tests/released/make.py

Each release is taken from git, and trains and predicts with its own code. Just before it saves a model, the weights are
filled with a short repeating pattern, so that millions of them pack into a few kilobytes. Keep the folders of earlier
versions as they are when you add a release: newer libraries would write them differently.
"""

import os
import subprocess
import sys
import tarfile
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

RELEASES = {"format-1": "e2b1843", "format-2": "d30f199"}
ARCHIVE = Path(__file__).with_name("models.tar.xz")
PERIOD = 127
ROWS = """\
id,sentence,subject_word,subject_type,object_word,object_type,label
1,Ann Lee works at Acme in Oslo.,Ann Lee,PER,Acme,ORG,works_at
2,"Acme, a maker of tools, hired Bo Kim last year.",Bo Kim,PER,Acme,ORG,founded
3,Mara founded (with a friend) Brightfield Labs.,Mara,PER,Brightfield Labs,ORG,founded
4,Nordbank's owner is Tom.,Nordbank,ORG,Tom,PER,owned_by
5,한도윤은 솔빛전자에서 일한다.,한도윤,PER,솔빛전자,ORG,no_relation
6,Orion and Eva were in the news.,Orion,ORG,Eva,PER,no_relation
"""
# Each model's tokenizer, and its flags.
PAIR_MODELS = {
    "rbert": ("wordpiece", "--architecture rbert"),
    "recent": ("wordpiece", "--architecture recent --marker_style typed_marker"),
    "concat": ("bytes", "--architecture concat"),
    "entity_first": ("spaced_bytes", "--architecture entity_first --recurrent_layer gru --pair_prefix question"),
}
EXTRACTORS = "joint", "maja"


def main():
    with TemporaryDirectory() as scratch, tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        for version, commit in RELEASES.items():
            code, folder = Path(scratch, commit), Path(scratch, version)
            folder.mkdir()
            subprocess.run(["git", "archive", "--output", f"{code}.tar", commit], check=True)
            with tarfile.open(f"{code}.tar") as source:
                source.extractall(code, filter="data")
            environment = os.environ | {"PYTHONPATH": f"{code}{os.pathsep}{code / 'tests'}"}
            subprocess.run([sys.executable, Path(__file__).resolve(), version], cwd=folder, env=environment, check=True)
            archive.add(folder, version, filter=anonymous)


def anonymous(member):
    if "backbones" not in member.name:
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)
    return None


def write_release():
    """Runs with the release's package and test helpers on the path."""
    import documents

    from klue_re.training.run_folder import RunFolder

    Path("rows.csv").write_text(ROWS, encoding="utf-8")
    documents.write_corpus(Path("gold"), 5)
    finish = RunFolder.finish

    def fill_and_finish(folder, model, *rest):
        fill(model)
        finish(folder, model, *rest)

    with patch.object(RunFolder, "finish", fill_and_finish):
        for name, (tokenizer, flags) in PAIR_MODELS.items():
            train(name, "rows.csv", tokenizer, flags)
        with patch("modeling_klue_re.modeling_maja.load_parser", documents.given_parser):
            for name in EXTRACTORS:
                train(name, "gold.ann", "wordpiece", f"--architecture {name}")
                run(f"predict {name} gold.txt --precision fp32 --output_file {name}.jsonl")
                run(f"predict {name} gold.ann --precision fp32 --output_file {name}-given.jsonl")
    run("ensemble rbert entity_first --weights 2 1 --output_dir ensemble")
    for name in *PAIR_MODELS, "ensemble":
        run(f"predict {name} rows.csv --precision fp32 --output_file {name}.jsonl")

    run("predict rbert rows.csv --precision fp32 --output_file rbert.csv")
    run("predict rbert rows.csv --precision fp32 --with_input --output_file rbert-with-input.jsonl")
    run("predict joint gold.txt --precision fp32 --output_file joint.ann")
    run("predict joint gold.txt --precision fp32 --output_file joint.csv")
    for gold, predicted in ("rows.csv", "rbert*.*"), ("gold.ann", "joint.[aj]*"):
        for file in sorted(Path().glob(predicted)):
            with Path(f"scores-of-{file}.json").open("w") as scores, redirect_stdout(scores):
                run(f"score {gold} {file}")


def run(command):
    from klue_re.cli import main

    main(command.split())


def train(name, data, tokenizer, flags):
    files = f"--train_file {data} --validation_file {data} --model_name_or_path {backbone(tokenizer)}"
    run(f"train {files} --output_dir {name} --max_steps 1 {flags}")


def backbone(family):
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    text = ROWS + Path("gold.txt").read_text("utf-8") + "@#^*[]?PER ORG"
    names = {f"{role}_token": f"[{role.upper()}]" for role in ("cls", "pad", "sep", "unk", "mask")}
    if family == "wordpiece":
        letters = sorted(set(text) - set(" \n"))
        tokens = [*names.values(), *letters, *(f"##{letter}" for letter in letters), "Acme", "works", "afecta", "de"]
        backend = Tokenizer(models.WordPiece({token: id_ for id_, token in enumerate(tokens)}, unk_token="[UNK]"))
        backend.normalizer = normalizers.BertNormalizer(lowercase=False)
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    else:
        backend = Tokenizer(models.BPE(unk_token="[UNK]"))
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=family == "spaced_bytes")
        trainer = trainers.BpeTrainer(vocab_size=130, special_tokens=list(names.values()), show_progress=False)
        backend.train_from_iterator([text], trainer)
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    kind = "bert" if family == "wordpiece" else "roberta"
    config = AutoConfig.for_model(kind, vocab_size=backend.get_vocab_size(), pad_token_id=1, **shape)
    folder = Path("backbones", family)
    AutoModel.from_config(config).save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_object=backend, **names).save_pretrained(folder)
    return folder


def fill(model):
    """Each tensor starts at its own place in the pattern, at a scale that lets the input show in the output."""
    import torch

    pattern = torch.randn(PERIOD, generator=torch.Generator().manual_seed(0)).mul(8).round() / 8
    pattern -= pattern.mean().mul(1024).round() / 1024
    for start, (name, weight) in enumerate(model.named_parameters()):
        values = pattern[(torch.arange(weight.numel()) + 7 * start) % PERIOD].view_as(weight)
        if weight.dim() == 1:
            values = values / 16 + name.endswith("weight")
        elif "embedding" not in name:
            values = values / 2 ** (weight[0].numel().bit_length() // 2)
        weight.data.copy_(values)


if __name__ == "__main__":
    write_release() if sys.argv[1:] else main()
