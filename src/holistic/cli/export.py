"""`holistic export`: a saved model's network as an ONNX file."""

from pathlib import Path

from holistic.errors import InputError
from holistic.extras import has_runtime
from holistic.pipeline.model import Model
from holistic.store.atomic import atomic


def export_model(folder: Path, out: Path) -> None:
    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out}: the file's name must end in .onnx")
    if not has_runtime():
        raise InputError(
            "Exporting needs onnx. In the holistic checkout, run `pip install '.[light]'`."
        )
    from holistic.pipeline.portable import onnx_file

    content = onnx_file(Model.load(folder), folder)
    with atomic(out) as partial:
        partial.write_bytes(content)
    print(f"Wrote {out}. It has the pixels' own probabilities: no CRF, objects or scene.")
