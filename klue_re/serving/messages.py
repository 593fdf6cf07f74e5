"""The bodies of requests and answers, as the OpenAPI page shows them."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from pydantic import BaseModel, Discriminator, Field, Tag

from data_scripts import Document, Entity


class Rows(BaseModel, extra="forbid", strict=True):
    """What `Model.predict` takes."""

    rows: list[Any] = Field(min_length=1, description="Texts, records or documents, all of one kind")
    threshold: float | None = Field(None, ge=0, le=1, description="The least score of a relation")
    keep_entities: bool | None = Field(None, description="If false, start from each document's text alone")
    columns: dict[str, str] = Field({}, description='Your names for fields, as in {"text": "body"}')
    skip_bad_rows: bool = Field(False, description="Leave out faulty rows, instead of refusing the request")


class Task(TypedDict):
    id: NotRequired[int]
    data: dict[str, Any]
    annotations: NotRequired[list[dict[str, Any]]]
    predictions: NotRequired[list[dict[str, Any]]]


class Tasks(BaseModel):
    """What Label Studio sends for suggestions."""

    tasks: list[Task]
    label_config: str


class Setup(BaseModel):
    """What Label Studio sends when it connects."""

    label_config: str = Field(alias="schema")


RowsOrTasks = Annotated[
    Annotated[Rows, Tag("rows")] | Annotated[Tasks, Tag("tasks")],
    Discriminator(lambda body: "tasks" if isinstance(body, dict) and "tasks" in body else "rows"),
]


class Suggestion(TypedDict):
    """A prediction, as Label Studio stores it."""

    result: list[dict[str, Any]]
    score: float | None
    model_version: str


class Prediction(TypedDict):
    """The label of one pair."""

    guid: str
    label: str | None
    score: float | None
    probs: dict[str, float]
    abstained: NotRequired[bool]
    sentence: str
    subject_entity: Entity
    object_entity: Entity


class Results(TypedDict):
    """One for each row or task, in the same order."""

    results: list[Prediction] | list[Document] | list[Suggestion]


class Health(TypedDict):
    status: Literal["UP"]
    model_version: str
    labels: list[str]
    finds_entities: bool


class Problem(TypedDict):
    detail: str
