"""Locate places on a spherical Earth."""

import numpy as np

EARTH_RADIUS_KM = 6371.0
KM_PER_DEGREE = 111.195


def unit_vectors(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    north, east = np.radians(latitude), np.radians(longitude)
    return np.column_stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )


def distances_km(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the great-circle distance of each of some unit vectors from each of the others."""
    return EARTH_RADIUS_KM * np.arccos((points @ others.T).clip(-1, 1))


def paired_distances_km(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the great-circle distance between the unit vectors in each row."""
    chord = np.linalg.norm(points - others, axis=1)
    return 2 * EARTH_RADIUS_KM * np.arcsin((chord / 2).clip(max=1))
