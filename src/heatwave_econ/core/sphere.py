"""Locate places on a spherical Earth."""

import numpy as np

EARTH_RADIUS_KM = 6371.0
KM_PER_DEGREE = 111.195


def are_degrees(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """Mark the points that lie on Earth. Longitudes may run to 180° or to 360°."""
    return (np.abs(latitude) <= 90) & (np.abs(longitude) <= 360)


def within_180(longitude: np.ndarray) -> np.ndarray:
    return np.where(np.abs(longitude) <= 180, longitude, (longitude + 180) % 360 - 180)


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
