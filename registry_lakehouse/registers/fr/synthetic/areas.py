"""Made-up postcodes and commune codes for real French towns."""

import re
from collections import defaultdict
from collections.abc import Iterator

from registry_lakehouse.synthetic.postal_areas import Area, pairs
from registry_lakehouse.synthetic.towns import Town, nearest, nearest_seat

# A town is put in the department of the nearest of these.
_PREFECTURES = pairs("""
    01 Bourg-en-Bresse, 02 Laon, 03 Moulins, 04 Digne-les-Bains, 05 Gap, 06 Nice, 07 Privas,
    08 Charleville-Mézières, 09 Foix, 10 Troyes, 11 Carcassonne, 12 Rodez, 13 Marseille, 14 Caen,
    15 Aurillac, 16 Angoulême, 17 La Rochelle, 18 Bourges, 19 Tulle, 2A Ajaccio, 2B Bastia,
    21 Dijon, 22 Saint-Brieuc, 23 Guéret, 24 Périgueux, 25 Besançon, 26 Valence, 27 Évreux,
    28 Chartres, 29 Quimper, 30 Nîmes, 31 Toulouse, 32 Auch, 33 Bordeaux, 34 Montpellier,
    35 Rennes, 36 Châteauroux, 37 Tours, 38 Grenoble, 39 Lons-le-Saunier, 40 Mont-de-Marsan,
    41 Blois, 42 Saint-Étienne, 43 Le Puy-en-Velay, 44 Nantes, 45 Orléans, 46 Cahors, 47 Agen,
    48 Mende, 49 Angers, 50 Saint-Lô, 51 Châlons-en-Champagne, 52 Chaumont, 53 Laval, 54 Nancy,
    55 Bar-le-Duc, 56 Vannes, 57 Metz, 58 Nevers, 59 Lille, 60 Beauvais, 61 Alençon, 62 Arras,
    63 Clermont-Ferrand, 64 Pau, 65 Tarbes, 66 Perpignan, 67 Strasbourg, 68 Colmar, 69 Lyon,
    70 Vesoul, 71 Mâcon, 72 Le Mans, 73 Chambéry, 74 Annecy, 76 Rouen, 77 Melun, 78 Versailles,
    79 Niort, 80 Amiens, 81 Albi, 82 Montauban, 83 Toulon, 84 Avignon, 85 La Roche-sur-Yon,
    86 Poitiers, 87 Limoges, 88 Épinal, 89 Auxerre, 90 Belfort, 91 Évry, 92 Nanterre, 93 Bobigny,
    94 Créteil, 95 Cergy""")
_OVERSEAS = pairs("GP 971, MQ 972, GF 973, RE 974, PM 975, YT 976, BL 977, MF 978")
# The first arrondissement's commune code, and how many there are.
_ARRONDISSEMENTS = {"Paris": (75101, 20), "Lyon": (69381, 9), "Marseille": (13201, 16)}
_TAKEN_COMMUNE_NUMBERS = {55, 123, *range(201, 217), *range(381, 390)}
_REGIONS = pairs("""11 Île-de-France, 24 Centre-Val de Loire, 27 Bourgogne-Franche-Comté,
    28 Normandie, 32 Hauts-de-France, 44 Grand Est, 52 Pays de la Loire, 53 Bretagne,
    75 Nouvelle-Aquitaine, 76 Occitanie, 84 Auvergne-Rhône-Alpes,
    93 Provence-Alpes-Côte d'Azur, 94 Corse, GP Guadeloupe, MQ Martinique, GF Guyane,
    RE Réunion""")
_CITY_DISTRICT = re.compile(r"(Paris|Lyon|Marseille) \d.*|Marne La Vallée|Cergy-Pontoise")


def is_city_district(town: Town) -> bool:
    return bool(_CITY_DISTRICT.fullmatch(town.name))


def postal_rows(area: Area) -> Iterator[tuple[str, Area]]:
    """GeoNames also lists a large town's CEDEX code."""
    yield area.town.territory, area
    if area.town.territory == "FR" and area.town.population > 50_000 and not area.district:
        yield "FR", area._replace(postcode=f"{area.postcode[:4]}9 CEDEX 01")


def postal_areas(towns: list[Town]) -> Iterator[Area]:
    departments: dict[str, list[Town]] = defaultdict(list)
    for town, code in zip(towns, nearest_seat(towns, _PREFECTURES), strict=True):
        departments["75" if town.name == "Paris" else _OVERSEAS.get(town.territory, code)] += [town]
    numbers = [number for number in range(1, 1000) if number not in _TAKEN_COMMUNE_NUMBERS]
    for code, members in departments.items():
        # Villages share the postcode of the nearest larger town.
        post_towns = nearest(members, members[:45])
        for town, number, post_town in zip(members, numbers, post_towns, strict=False):
            if len(code) == 3:
                postcode, commune = f"{code}{post_town * 2:02}", f"{code}{number:02}"
            elif code in ("2A", "2B"):
                postcode = str((20000 if code == "2A" else 20200) + post_town * 4)
                commune = f"{code}{number:03}"
            else:
                postcode, commune = f"{code}{post_town * 20:03}", f"{code}{number:03}"
            area = Area.of(town, _REGIONS, postcode, commune)._replace(
                admin2_name=_PREFECTURES.get(code, members[0].name), admin2_code=code
            )
            if town.name not in _ARRONDISSEMENTS:
                yield area
                continue
            first, count = _ARRONDISSEMENTS[town.name]
            for n in range(count):
                yield area._replace(
                    postcode=f"{code}{n + 1:03}", municipality=str(first + n), district=n
                )
