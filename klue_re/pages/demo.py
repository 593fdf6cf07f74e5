"""A Gradio app for trying a model."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup

from data_scripts.rows.cells import as_text
from data_scripts.rows.records import locate_entities
from modeling_klue_re import PairClassifier
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.pair_input import parse_pair

from ..prediction import Model
from .drawing import draw_document, draw_record
from .page import public_names, render

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # Gradio reads it on import

import gradio as gr

_NEEDS_BOTH = "name both entities, or mark them in the sentence, as in <subj>Ann</subj> works at <obj>Acme</obj>."


def launch(model: Model, port: int | None = None) -> None:
    name = public_names([model.name])[0]
    with gr.Blocks(title=name, analytics_enabled=False) as app:
        gr.HTML(Markup("<h1>{}</h1>").format(name))
        if isinstance(model.model, PairClassifier):
            with gr.Tab("One pair"):
                _pair_form(model.model, model.tokenizer)
        if model.finds_entities:
            with gr.Tab("Raw text"):
                _text_form(model.extraction)
    app.launch(
        server_name="127.0.0.1",
        server_port=port,
        share=False,
        ssr_mode=False,
        footer_links=[],
        theme=gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]),  # no fonts from the web
        css=render("drawings.css"),
    )


def _pair_form(model: PairClassifier, tokenizer: Any) -> None:
    def classify(sentence: str, subject: str, subject_type: str, object_: str, object_type: str) -> Markup:
        record = _record(sentence, (subject, object_), (subject_type, object_type))
        probs = zip(model.config.labels, model.probabilities([record], tokenizer)[0].tolist(), strict=True)
        return draw_record(record | {"probs": dict(probs)})

    types = tokenizer.entity_types
    fields: list[Any] = [gr.Textbox(label="Sentence", lines=2)]
    with gr.Row():
        for role in "Subject", "Object":
            fields.append(gr.Textbox(label=role))
            fields.append(gr.Dropdown(types, value=None, label=f"{role} type", visible=bool(types)))
    _add_button("Classify", classify, fields)


def _record(sentence: str, words: Sequence[str], types: Sequence[str | None]) -> Any:
    """Entities are named in their fields, or marked in the sentence, which tells apart a word that occurs twice."""
    row: dict[str, Any] = {"sentence": sentence}
    if "<subj" in sentence or "<obj" in sentence:
        row["sentence"], *mentions = parse_pair(sentence)
        for role, mention, chosen in zip(("subject", "object"), mentions, types, strict=True):
            word = row["sentence"][mention.start : mention.end]
            row[f"{role}_entity"] = {"word": word, "start": mention.start, "type": mention.type or chosen}
    elif sentence.strip() and not all(word.strip() for word in words):
        raise ValueError(_NEEDS_BOTH)
    else:
        row |= {"subject_word": words[0], "object_word": words[1], "subject_type": types[0], "object_type": types[1]}
    try:
        return dict(zip(("sentence", "subject_entity", "object_entity"), locate_entities(row), strict=True))
    except ValueError as error:
        raise ValueError(str(error).replace("give its offsets", "mark it, as in <subj>Ann</subj>")) from None


def _text_form(extraction: Extraction) -> None:
    def extract(text: str) -> Markup:
        if not as_text(text).strip():
            raise ValueError("the text is empty")
        document: Any = next(extraction([{"id": "", "text": text}]))
        starts = [sentence.start for sentence in extraction.split({"text": text})]
        return draw_document(document, starts)

    _add_button("Extract", extract, [gr.Textbox(label="Text", lines=5)])


def _add_button(title: str, answer: Callable[..., Markup], fields: list[Any]) -> None:
    def respond(*values: Any) -> str:
        try:
            return answer(*(value or "" for value in values))
        except (ValueError, ImportError) as error:
            return Markup('<p class="problem" role="alert">{}</p>').format(str(error))

    gr.Button(title, variant="primary").click(respond, fields, gr.HTML(), concurrency_id="model")
