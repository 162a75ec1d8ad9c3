"""Forward projections to the grids that Sirene uses, good to some metres."""

from math import cos, pi, radians, sin, sqrt, tan

_RADIUS = 6_378_137
_ECCENTRICITY = 0.0818191910428
_UTM_ZONES = {"GP": 20, "MQ": 20, "BL": 20, "MF": 20, "GF": 22, "RE": 40, "PM": 21, "YT": 38}


def project(territory: str, latitude: float, longitude: float) -> tuple[float, float]:
    if territory in _UTM_ZONES:
        return _utm(latitude, longitude, _UTM_ZONES[territory])
    return _lambert_93(latitude, longitude)


def _lambert_93(latitude: float, longitude: float) -> tuple[float, float]:
    cone, phi = 0.7256077650532670, radians(latitude)
    flattening = (1 - _ECCENTRICITY * sin(phi)) / (1 + _ECCENTRICITY * sin(phi))
    radius = 11_754_255.426 * (tan(pi / 4 + phi / 2) * flattening ** (_ECCENTRICITY / 2)) ** -cone
    angle = cone * radians(longitude - 3)
    return 700_000 + radius * sin(angle), 12_655_612.05 - radius * cos(angle)


def _utm(latitude: float, longitude: float, zone: int) -> tuple[float, float]:
    phi = radians(latitude)
    east = radians(longitude - (6 * zone - 183)) * cos(phi)
    normal = _RADIUS / sqrt(1 - (_ECCENTRICITY * sin(phi)) ** 2)
    meridian = 6_367_449.146 * phi - 16_038.509 * sin(2 * phi) + 16.833 * sin(4 * phi)
    x = normal * (east + (1 - tan(phi) ** 2) * east**3 / 6)
    y = meridian + normal * tan(phi) * east**2 / 2
    return 500_000 + 0.9996 * x, 0.9996 * y + (10_000_000 if latitude < 0 else 0)
