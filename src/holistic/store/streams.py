"""Tables and COCO JSON written as they grow, so that memory does not grow with them."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from holistic.store.atomic import atomic

_ROWS_A_GROUP = 20_000

Records = list[dict[str, Any]]


@contextmanager
def growing_table(
    path: Path, columns: Mapping[str, pa.DataType], about: str
) -> Iterator[Callable[[Records], None]]:
    schema, waiting = pa.schema(columns, {"holistic": json.dumps({"about": about})}), []
    with atomic(path) as partial, pq.ParquetWriter(partial, schema) as writer:

        def add(rows: Records, most: int = _ROWS_A_GROUP) -> None:
            waiting.extend(rows)
            if len(waiting) > most:
                writer.write_table(pa.Table.from_pylist(waiting, schema))
                waiting.clear()

        yield add
        add([], 0)


@contextmanager
def growing_coco(
    path: Path, categories: Records
) -> Iterator[Callable[[dict[str, Any], Records], None]]:
    """Yields a function of an image and its annotations, which gives them their ids."""
    counts = [0, 0]
    with (
        atomic(path) as partial,
        partial.open("w") as images,
        tempfile.TemporaryFile("w+") as later,
    ):

        def add(image: dict[str, Any], annotations: Records) -> None:
            counts[0] += 1
            images.write("," * (counts[0] > 1) + json.dumps({"id": counts[0], **image}))
            for annotation in annotations:
                counts[1] += 1
                later.write(
                    "," * (counts[1] > 1)
                    + json.dumps({"id": counts[1], "image_id": counts[0], **annotation})
                )

        images.write(f'{{"info": {{}}, "categories": {json.dumps(categories)}, "images": [')
        yield add
        images.write('], "annotations": [')
        later.seek(0)
        shutil.copyfileobj(later, images)
        images.write("]}\n")
