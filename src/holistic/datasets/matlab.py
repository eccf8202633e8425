"""Arrays from MATLAB files."""

from pathlib import Path

import numpy as np

from holistic.errors import InputError


def read_matlab(path: Path, *names: str) -> list[np.ndarray]:
    # Imported here because listing a data set, which every run does, has no use for it.
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        content = loadmat(path, variable_names=names)
        return [content[name] for name in names]
    except KeyError as error:
        raise InputError(f"{path}: has no variable {error}") from None
    except (OSError, ValueError, IndexError, NotImplementedError, MatReadError) as error:
        raise InputError(f"{path}: cannot be read as a MATLAB file ({error})") from None
