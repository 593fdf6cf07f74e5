"""Uploads a model's own files, and none of the training run's."""

from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, RepoUrl
from huggingface_hub.errors import HfHubHTTPError

from data_scripts import InputError

from .card import model_card
from .loading import load_model
from .model_folder import code_files, data_files, read_summary


def publish(folder: Path, repo_id: str, *, public: bool = False, token: str | None = None) -> str:
    """Upload in one commit, and return the repository's address."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    model, tokenizer = load_model(str(folder))  # what does not load here would not load for anyone
    if Path(parser := getattr(model.config, "parser", "")).name != parser:
        raise InputError(
            f"the model's parser is the folder {parser}: install it as a package, and name that in config.json"
        )
    try:
        files = data_files(folder) + code_files(folder)
    except FileNotFoundError as error:
        raise InputError(f"the model's code is not whole: {error.filename} is missing") from None
    hub = HfApi(token=token)
    try:
        url = _open_repository(hub, repo_id, public=public)
        card = str(model_card(url.repo_id, model, tokenizer, read_summary(folder)))
        operations = [CommitOperationAdd(path.name, path) for path in files]
        operations.append(CommitOperationAdd("README.md", card.encode()))
        hub.create_commit(url.repo_id, operations, commit_message="Upload with klue-re")
    except InputError:
        raise
    except Exception as error:  # `huggingface_hub` and its HTTP client share no base class
        advice = "If you are not logged in, run `hf auth login` or set HF_TOKEN."
        raise InputError(f"cannot publish {repo_id}: {error}\n{advice}") from None
    return str(url)


def _open_repository(hub: HfApi, repo_id: str, *, public: bool) -> RepoUrl:
    try:
        return hub.create_repo(repo_id, private=not public)
    except HfHubHTTPError:
        url = hub.create_repo(repo_id, private=not public, exist_ok=True)
    if not public and not hub.model_info(url.repo_id).private:
        raise InputError(f"{url.repo_id} exists and is public: add --public to publish there")
    return url
