"""Find, download and run the embedding model."""

from __future__ import annotations

import logging
import os
import threading
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from gitbrain.base.errors import GitbrainError, how_to_install
from gitbrain.base.text import digest
from gitbrain.home.home import Home

if TYPE_CHECKING:
    from numpy.typing import NDArray

MOST_TOKENS = 128
_TOKENIZER = "tokenizer.json"
# The quantised weights first: a quarter of the size, and quicker.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TURN_ON = "Run `gitbrain config set semantic true`."
_loaded: dict[str, Model] = {}
_loading = threading.Lock()


class Unavailable(GitbrainError):
    def __init__(self, message: str, hint: str) -> None:
        super().__init__("no-model", message, hint)


class Model:
    def __init__(self, folder: str, weights: str, key: str) -> None:
        # Its official builds report to Microsoft unless this is set before they load.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.key = key
        """Identifies the model in the name of its vectors' file, since vectors of two models cannot be compared."""
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        tokenizer = Tokenizer.from_file(os.path.join(folder, _TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]

    def embed(self, text: str) -> NDArray[Any]:
        """The text's mean token vector, normalised. Not batched: in a quantised model, texts affect each other."""
        import numpy

        ids = numpy.array([self._tokenizer.encode(text[: MOST_TOKENS * 20]).ids], numpy.int64)
        given = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        vector = output.mean(axis=0) if output.ndim > 1 else output
        return numpy.asarray(vector / (numpy.linalg.norm(vector) or 1), numpy.float32)


def in_use(home: Home) -> Model:
    if not home.setting("semantic"):
        raise Unavailable("Recall by meaning is off.", _TURN_ON)
    return load(home, home.setting("semantic-model"))


def preload(home: Home) -> None:
    """Load the model as a server starts. Errors are ignored here, since the first recall reports them."""
    with suppress(GitbrainError):
        in_use(home)


def load(home: Home, name: str) -> Model:
    """Load a model from disk, once for each process. It never downloads."""
    _require_extra()
    folder = _folder(home, name)
    weights = _weights_in(folder)
    if weights is None:
        hint = f"It needs {_TOKENIZER} and model.onnx." if _is_path(name) else _TURN_ON
        raise Unavailable(f"The embedding model is missing from {folder}.", hint)
    key = digest(f"{name} {os.path.getsize(weights)} {MOST_TOKENS}")[:8]
    with _loading:
        if weights + key not in _loaded:
            try:
                model = Model(folder, weights, key)
                model.embed("a first text")
            except Exception as error:  # Both libraries raise types of their own, with no common base.
                hint = "Choose another." if _is_path(name) else f"Delete that folder. {_TURN_ON}"
                raise Unavailable(f"The model in {folder} cannot be used: {str(error)[:200]}.", hint) from None
            _loaded[weights + key] = model
    return _loaded[weights + key]


def download(home: Home, name: str) -> None:
    _require_extra()
    folder = _folder(home, name)
    if _is_path(name) or _weights_in(folder):
        return
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    failure: Exception | None = None
    for weights in _WEIGHTS:
        try:
            hf_hub_download(name, _TOKENIZER, local_dir=folder)
            hf_hub_download(name, weights, local_dir=folder)
            return
        except Exception as error:  # The hub's, or its HTTP client's.
            failure = failure or error
            if not os.path.exists(os.path.join(folder, _TOKENIZER)):
                break
    hint = "Check the name and the network, or set semantic-model to a folder with tokenizer.json and model.onnx."
    raise Unavailable(f"{name} could not be downloaded as ONNX: {str(failure)[:200]}", hint)


def _require_extra() -> None:
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise Unavailable("Recall by meaning needs onnxruntime, which is not installed.", how_to_install("semantic"))


def _is_path(name: str) -> bool:
    return os.path.isabs(os.path.expanduser(name))


def _folder(home: Home, name: str) -> str:
    # Not Hugging Face's own cache: its location depends on environment variables that agent hosts do not pass on.
    return os.path.expanduser(name) if _is_path(name) else os.path.join(home.path, "models", name.replace("/", "--"))


def _weights_in(folder: str) -> str | None:
    paths = (os.path.join(folder, *name.split("/")) for name in _WEIGHTS)
    return next(filter(os.path.isfile, paths), None) if os.path.isfile(os.path.join(folder, _TOKENIZER)) else None
