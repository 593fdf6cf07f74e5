"""A Gradio app for trying a model."""

import os
from collections.abc import Callable, Mapping, Sequence
from io import StringIO
from typing import Any

from markupsafe import Markup

from data_scripts import write
from data_scripts.rows.cells import as_text
from modeling_klue_re import PairClassifier
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.pair_input import as_record, parse_pair

from ..card import example_pair
from ..prediction import Model
from .drawing import draw_document, draw_record, sentence_starts
from .page import embedded, public_names, render
from .pair_form import pair_of, share_read

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # Gradio reads it on import

import gradio as gr

_TEXTS = (
    "Nadia Ferris founded Glassport Marine. Theo Lambert does not work at Glassport Marine.",
    "한도윤은 솔빛전자에서 일한다.",
    "La gripe afecta los pulmones y no causa anemia.",
)


def launch(model: Model, port: int | None = None) -> None:
    name = public_names([model.name])[0]
    with gr.Blocks(title=name, analytics_enabled=False) as app:
        gr.HTML(Markup("<h1>{}</h1>").format(name))
        if model.finds_entities:
            with gr.Tab("Raw text"):
                _text_form(model.extraction)
        if isinstance(model.model, PairClassifier):
            with gr.Tab("One pair"):
                _pair_form(model.model, model.tokenizer)
    # The stock theme fetches its fonts from the web, and its blues and greys are too pale to read.
    theme = gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]).set(
        button_primary_background_fill="*primary_600",
        block_title_text_color="*body_text_color",
        block_label_text_color="*body_text_color",
        color_accent="*body_text_color",
    )
    app.launch(server_name="127.0.0.1", server_port=port, share=False, ssr_mode=False, footer_links=[], theme=theme)


def _pair_form(model: PairClassifier, tokenizer: Any) -> None:
    def classify(*values: str) -> Markup:
        pair = pair_of(*values)
        record: Any = as_record(pair)
        probs = zip(model.config.labels, model.probabilities([record], tokenizer)[0].tolist(), strict=True)
        drawing = draw_record(record | {"probs": dict(probs)})
        if (share := share_read(pair, tokenizer)) == 1:
            return drawing
        notice = f"The text is too long. The model read only the {int(100 * share)}% that is nearest the two entities."
        return _message("notice", notice) + drawing

    types = tokenizer.entity_types
    fields: list[Any] = [gr.Textbox(label="Sentence", lines=2)]
    for role in "Subject", "Object":
        with gr.Row():
            fields.append(gr.Textbox(label=role, min_width=100))
            fields.append(gr.Dropdown(types, value=None, label=f"{role} type", visible=bool(types), min_width=100))
    examples = {}
    for korean in False, True:
        text, subject, object_ = parse_pair(example_pair(types, korean=korean))
        examples[text] = [text, text[slice(*subject.cover)], subject.type, text[slice(*object_.cover)], object_.type]
    _finish_form("Classify", classify, fields, examples)


def _text_form(extraction: Extraction) -> None:
    def extract(text: str) -> Markup:
        if not as_text(text).strip():
            raise ValueError("the text is empty")
        document: Any = next(extraction([{"id": "demo", "text": text}]))
        starts = [sentence.start for sentence in extraction.split({"text": text})]
        if extraction.reach or extraction.context:  # passages overlap
            starts = sentence_starts(document)
        csv, tsv = _triples(document, "csv"), _triples(document, "tsv").removeprefix("\ufeff")
        return draw_document(document, starts, exports=render("exports.html", csv=csv, tsv=tsv))

    _finish_form("Extract", extract, [gr.Textbox(label="Text", lines=5)], {text: [text] for text in _TEXTS})


def _triples(document: Any, format: str) -> str:
    write([document], table := StringIO(), format)
    return table.getvalue()


def _finish_form(
    title: str, answer: Callable[..., Markup], fields: Sequence[Any], examples: Mapping[str, list[Any]]
) -> None:
    """Add the examples, the button and the place of its answer. A click on an example fills the form and runs it."""

    def respond(*values: Any) -> str:
        try:
            return embedded([answer(*(value or "" for value in values))])
        except (ValueError, ImportError) as error:
            return embedded([_message("problem", str(error))])

    offered = gr.Examples(list(examples.values()), fields, example_labels=list(examples), cache_examples=False)
    button, output = gr.Button(title, variant="primary"), gr.HTML(apply_default_css=False)
    for trigger in button.click, offered.load_input_event.then:
        trigger(respond, fields, output, concurrency_id="model")


def _message(kind: str, text: str) -> Markup:
    return Markup('<p class="{}" role="alert">{}</p>').format(kind, text)
