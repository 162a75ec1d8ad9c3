"""The e-Business Register's general data, cut down to the activities and a few other keys."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from registry_lakehouse.registers.ee.synthetic.companies import registry_code
from registry_lakehouse.synthetic.activities import ACTIVITIES, LABELS
from registry_lakehouse.synthetic.columns import Column, concat, day_first_dates, join, pick, when
from registry_lakehouse.synthetic.draws import Numbers
from registry_lakehouse.synthetic.files import json_array, write_zip
from registry_lakehouse.synthetic.planted import PERSON_MARKER
from registry_lakehouse.synthetic.population import Units
from registry_lakehouse.synthetic.writers import ReleaseSpec

_FILE = "ettevotja_rekvisiidid__yldandmed.json"
_EMTAK_2025_FROM = date(2025, 1, 1)
_CLASSES = [code for activity in ACTIVITIES for code in (activity.rev2, activity.rev21)]
# For each class its division, its group, and the whole of it.
_NACE_CODES = [code[:length] for code in _CLASSES for length in (2, 4, 5)]
_EMTAK_CODES = [code.replace(".", "") + "1" * (len(code) == 5) for code in _NACE_CODES]
_WHOLE = 2


def write(spec: ReleaseSpec) -> Iterator[Path]:
    records = (_companies(units, spec.date) for units in spec.population.chunks(16_384))
    yield write_zip(spec.folder / f"{_FILE}.zip", {_FILE: json_array(records)})


def _companies(units: Units, released: date) -> Column:
    draws = units.draws
    is_recoded = draws.chance("recoded", 0.8) & (released >= _EMTAK_2025_FROM)
    depth = draws.weighted("code depth", (1, 2, 97))
    other = draws.below("other activity", len(ACTIVITIES))
    whole = np.full_like(depth, _WHOLE)
    since = day_first_dates(units.born, ".")
    ended = _activity(other, is_recoded, whole, "true", since, concat('"', since, '"'))
    secondary = _activity(other, is_recoded, whole, "false", since, "null")
    activities = join(
        "",
        when(draws.chance("ended activity", 0.1), concat(ended, ",")),
        when(draws.chance("second activity", 0.15), concat(secondary, ",")),
        _activity(units.activity, is_recoded, depth, "true", since, "null"),
    )
    mailbox = when(units.is_person, PERSON_MARKER, "info")
    return concat(
        *('{"ariregistri_kood":', registry_code(units), ',"nimi":"', units.name, '","yldandmed":{'),
        *('"esmaregistreerimise_kpv":"', since, '","sidevahendid":[{"liik":"EMAIL","sisu":"'),
        *(mailbox, "@", pc.utf8_lower(units.domain), '"}],"teatatud_tegevusalad":['),
        when(draws.chance("no activity", 0.03), "", activities),
        "]}}",
    )


def _activity(
    activity: Numbers, is_recoded: Numbers, depth: Numbers, is_main: str, start: Column, end: Column
) -> Column:
    position = (activity * 2 + is_recoded) * 3 + depth
    return concat(
        *('{"emtak_kood":"', pick(_EMTAK_CODES, position)),
        *('","emtak_tekstina":"', pick(LABELS, activity)),
        *('","emtak_versioon":', when(is_recoded, "3", "2")),
        *(',"nace_kood":"', pick(_NACE_CODES, position)),
        *(f'","on_pohitegevusala":{is_main},"algus_kpv":"', start, '","lopp_kpv":', end, "}"),
    )
