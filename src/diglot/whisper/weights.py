"""Reading a checkpoint's tensors one at a time, without torch."""

import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from diglot.errors import ModelError

Floats = NDArray[np.float32]
_Loader = Callable[[], NDArray[Any]]

_STORAGE_TYPES = {
    "FloatStorage": "float32",
    "HalfStorage": "float16",
    "BFloat16Storage": "bfloat16",
}


class Weights:
    """Tensors by their name in `transformers`, less the leading `model.`. Each is passed through `change`."""

    def __init__(
        self, files: Iterable[Path], change: Callable[[str, Floats], Floats] = lambda name, tensor: tensor
    ) -> None:
        import ml_dtypes  # noqa: F401 - slow to import; it teaches NumPy bfloat16

        self._change = change
        self._loaders: dict[str, _Loader] = {}
        for path in files:
            self._folder = path.parent
            try:
                found = _index_safetensors(path) if path.suffix == ".safetensors" else _index_torch(path)
            except (SafetensorError, zipfile.BadZipFile, pickle.UnpicklingError) as error:
                raise ModelError(f"{path}: cannot read the weights ({error}); fetch them again") from None
            self._loaders |= {name.removeprefix("model."): load for name, load in found.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._loaders

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaders)

    def __getitem__(self, name: str) -> Floats:
        if name not in self._loaders:
            raise ModelError(f"{self._folder}: the weights lack {name}")
        return self._change(name, self._loaders[name]().astype(np.float32))


def _index_safetensors(path: Path) -> dict[str, _Loader]:
    def load(name: str) -> NDArray[Any]:
        # Opened anew each time: pages of a mapping that stays open would add up to the whole file.
        with safe_open(path, "np") as file:
            return np.asarray(file.get_tensor(name))

    with safe_open(path, "np") as file:
        return {name: partial(load, name) for name in file.keys()}  # noqa: SIM118 (not a dict)


def _index_torch(path: Path) -> dict[str, _Loader]:
    """Older fine-tunes ship only this form: a zip of raw tensors and a pickle that describes them."""
    with zipfile.ZipFile(path) as archive:
        index = next((name for name in archive.namelist() if name.endswith("/data.pkl")), None)
        if index is None:
            raise pickle.UnpicklingError("no data.pkl")
        root = index.removesuffix("data.pkl")

        def load(
            storage: tuple[Any, ...], offset: int, shape: tuple[int, ...], strides: tuple[int, ...]
        ) -> NDArray[Any]:
            _, dtype, key, *_ = storage
            with zipfile.ZipFile(path) as again:
                data = again.read(f"{root}data/{key}")
            size = np.dtype(dtype).itemsize
            return np.ndarray(shape, dtype, data, offset * size, [stride * size for stride in strides])

        class Unpickler(pickle.Unpickler):
            """Knows only what a state dict needs, so that a checkpoint cannot run code."""

            def find_class(self, module: str, name: str) -> Any:
                if (module, name) == ("collections", "OrderedDict"):
                    return OrderedDict
                if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
                    return lambda *description: partial(load, *description[:4])
                if module == "torch" and name in _STORAGE_TYPES:
                    return _STORAGE_TYPES[name]
                raise pickle.UnpicklingError(f"it holds {module}.{name}, which is not a tensor")

            def persistent_load(self, storage: Any) -> Any:
                return storage

        return dict(Unpickler(archive.open(index)).load())
