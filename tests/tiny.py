"""Tiny backbones of each family, and rows to feed them."""

import json
import re
from collections import Counter

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast, set_seed

from data_scripts import read_records
from data_scripts.named_datasets import SAMPLE

TRAIN, VALIDATION, UNSEEN = (SAMPLE / f"{name}.csv" for name in ("train", "validation", "unseen"))

# Model type, tokenizer family and what is particular to each.
BACKBONES = {
    "bert": ("bert", "wordpiece", {}),
    "klue_roberta": ("roberta", "wordpiece", {"type_vocab_size": 1}),
    "xlm_roberta": ("xlm-roberta", "unigram", {"type_vocab_size": 1}),
    "electra": ("electra", "wordpiece", {"embedding_size": 16}),
    "distilbert": ("distilbert", "wordpiece", {"hidden_dim": 64}),
    "deberta": ("deberta-v2", "unigram", {"relative_attention": True, "pos_att_type": ["p2c", "c2p"]}),
    "modernbert": ("modernbert", "bytes", {"cls_token_id": 0, "sep_token_id": 2}),
}
# With so few buckets, a short text has distances that share one, and distances beyond the last.
DEBERTA_V3 = {
    "relative_attention": True,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "position_buckets": 16,
    "max_relative_positions": 32,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "type_vocab_size": 0,
}
_ENGLISH = (
    "Ann Lee works at Acme in Oslo. What is the relation between and? PER ORG LOC @ # & * ^ [ ] < > / 사람 기관 지명"
)
NER_TEXT = "Ann Lee works at Acme in Oslo."
_ALPHABET = [chr(code) for code in range(33, 127)]


def build_tokenizer(family):
    names = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if family == "wordpiece":
        names = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]
    texts = [row["sentence"] for row in read_records(TRAIN)] + [_ENGLISH] * 50
    # The WordPiece and Unigram trainers give another vocabulary each time, so those two are built by counting.
    letters = sorted(
        {*_ALPHABET, *"".join(texts), *"".join(row["sentence"] for row in read_records(VALIDATION))} - {" "}
    )
    counts = Counter(word for text in texts for word in re.findall(r"\w{2,}", text))
    words = sorted(word for word, count in counts.items() if count >= 4)
    if family == "wordpiece":
        vocabulary = [*names, *letters, *(f"##{letter}" for letter in letters), *words]
        backend = Tokenizer(models.WordPiece({token: id_ for id_, token in enumerate(vocabulary)}, unk_token="[UNK]"))
        backend.normalizer = normalizers.BertNormalizer(lowercase=False, handle_chinese_chars=False)
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    elif family == "unigram":
        vocabulary = [*names, "▁", *letters, *(f"▁{word}" for word in (*letters, *words))]
        backend = Tokenizer(models.Unigram([(token, -5.0) for token in vocabulary], unk_id=3))
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    else:
        backend = Tokenizer(models.BPE())
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        options = {"vocab_size": 1500, "special_tokens": names, "initial_alphabet": pre_tokenizers.ByteLevel.alphabet()}
        backend.train_from_iterator(texts, trainers.BpeTrainer(**options, show_progress=False))
    roles = ("cls_token", "pad_token", "sep_token", "unk_token", "mask_token")
    return PreTrainedTokenizerFast(tokenizer_object=backend, **dict(zip(roles, names, strict=True)))


def save_backbone(name, tokenizer, folder):
    model_type, _, particular = BACKBONES[name]
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    config = AutoConfig.for_model(
        model_type, vocab_size=len(tokenizer), max_position_embeddings=130, **shape, **ids, **particular
    )
    set_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def entity(sentence, word, entity_type, start=None):
    start = sentence.index(word) if start is None else start
    return {"word": word, "start_idx": start, "end_idx": start + len(word) - 1, "type": entity_type}


def record(sentence="Ann works at Acme.", subject="Ann", object_="Acme", label="per:employee_of", guid="0"):
    return {
        "guid": guid,
        "sentence": sentence,
        "subject_entity": entity(sentence, subject, "PER"),
        "object_entity": entity(sentence, object_, "ORG"),
        "label": label,
        "source": None,
    }


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
