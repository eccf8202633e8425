"""The filter bank behind textons."""

import cv2
import numpy as np

from holistic.features.grid import at_cells, blur


def filter_bank(colours: np.ndarray) -> np.ndarray:
    """The 17 responses of Winn, Criminisi and Minka at each cell of a Lab image: (cells, 17).

    Gaussians of all channels at 3 scales; of lightness, Laplacians at 4 and gradients at 2.
    """
    smooth = {sigma: blur(colours, sigma) for sigma in (1, 2, 4)}
    light = {sigma: np.ascontiguousarray(maps[..., 0]) for sigma, maps in smooth.items()}
    light[8] = blur(light[4], 48**0.5)
    responses = [
        *smooth.values(),
        *(cv2.Laplacian(maps, -1) * sigma**2 for sigma, maps in light.items()),
        *(
            cv2.Sobel(light[sigma], -1, dx, 1 - dx, ksize=1) * sigma
            for sigma in (2, 4)
            for dx in (0, 1)
        ),
    ]
    stacked = np.dstack([at_cells(response) for response in responses]).reshape(-1, 17)
    return stacked / np.sqrt(np.abs(stacked) + 2)
