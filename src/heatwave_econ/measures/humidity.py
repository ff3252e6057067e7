"""Find the wet-bulb temperature at sea level from the air's temperature and its dew point."""

import numpy as np
from numba import njit

# By Magnus's formula, the pressure of saturation over water is HPA × exp(B t / (C + t)).
_HPA, _B, _C = 6.1094, 17.625, 243.04
_HPA_PER_DEGREE = 6.6e-4 * 1013.25  # This is the psychrometric constant at sea level.
_NEWTON_STEPS = 4


def wet_bulb(degc: np.ndarray, dew_point: np.ndarray) -> np.ndarray:
    """Solve e(wet) − e(dew point) = 0.669 hPa × (air − wet). A dew point above the air is fog.

    >>> wet_bulb(np.array([35.0, 20.0]), np.array([20.0, 21.0])).round(1)
    array([24.4, 20. ])
    """
    return _solve(degc.ravel(), dew_point.ravel()).reshape(degc.shape)


@njit(nogil=True, cache=True, error_model="numpy")
def _solve(air: np.ndarray, dew_point: np.ndarray) -> np.ndarray:
    result = np.empty_like(air)
    wet, target = np.empty(512), np.empty(512)
    for start in range(0, len(air), len(wet)):
        dry, dew = air[start : start + len(wet)], dew_point[start : start + len(wet)]
        for i in range(len(dry)):
            lowest = dry[i] if dew[i] > dry[i] else dew[i]
            target[i] = _saturation(lowest) + _HPA_PER_DEGREE * dry[i]
            wet[i] = (dry[i] + lowest) / 2
        for _ in range(_NEWTON_STEPS):
            for i in range(len(dry)):
                pressure = _saturation(wet[i])
                slope = pressure * _B * _C / (_C + wet[i]) ** 2 + _HPA_PER_DEGREE
                wet[i] -= (pressure + _HPA_PER_DEGREE * wet[i] - target[i]) / slope
        result[start : start + len(dry)] = wet[: len(dry)]
    return result


@njit(nogil=True, cache=True, error_model="numpy", inline="always")
def _saturation(degc: float) -> float:
    """The exponential is a short series raised to a power, which vectorises as `exp` does not."""
    x = _B / 64 * degc / (_C + degc)
    return _HPA * (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))) ** 64
