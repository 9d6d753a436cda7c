"""Round numbers. A printed rule is the certified rule, so bounds are rounded when chosen."""

import numpy as np
from numpy.typing import ArrayLike


def roundest(low: ArrayLike, high: ArrayLike) -> np.ndarray:
    """For each pair, the number in [low, high) with the fewest digits.

    >>> roundest([2870, 0.314, -1.5], [3400, 0.318, 7]).tolist()
    [3000.0, 0.315, 0.0]
    """
    low, high = np.asarray(low, dtype=float)[..., None], np.asarray(high, dtype=float)[..., None]
    with np.errstate(all="ignore"):
        # The range holds a multiple of the last of these steps: 10, 5, 2, 1, .5 ... times its size.
        power = np.floor(np.log10(high - low)) + np.array([2, 1, 1, 0, 0, 0, -1])
        leading = np.array([1, 5, 1, 5, 2, 1, 5])
        up, down = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)
        multiple = np.round((low + high) / 2 * down / up / leading) * leading
        # Dividing by an exact power of ten gives the float that prints shortest.
        options = multiple * up / down + 0.0
        options = np.concatenate([options, low], axis=-1)
        first = ((low <= options) & (options < high)).argmax(axis=-1)[..., None]
    return np.where(low < high, np.take_along_axis(options, first, axis=-1), low)[..., 0]


def show_number(value: float) -> str:
    """`value` with every digit it has, and no more.

    >>> show_number(3000.0), show_number(1995), show_number(12500), show_number(0.1)
    ('3000', '1995', '12,500', '0.1')
    """
    if float(value).is_integer() and abs(value) < 1e16:
        value = int(value)
    return f"{value:,}" if abs(value) >= 10_000 else f"{value}"
