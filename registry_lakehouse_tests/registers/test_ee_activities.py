import json

from registry_lakehouse_tests.registers.cases import case_test
from registry_lakehouse_tests.support.registers import estonian, estonian_code
from registry_lakehouse_tests.support.side_files import activity


def chosen(code, nace, revision, **more):
    return {"activity_code": code, "nace_code": nace, "nace_revision": revision} | more


NONE = chosen(None, None, None, broken={"missing_owner"})
OLD = activity("47911", "47.91", version=2, algus_kpv="01.01.2025")
NEW = activity("47121", "47.12", algus_kpv="01.01.2020")
LATER = activity("01111", "01.11", algus_kpv="02.03.2021")

# name: (a list for each of the company's records, expected)
LISTS = {
    "EMTAK 2025 follows Rev. 2.1": (
        [[activity("03111", "03.11", emtak_tekstina="Merekalapüük")]],
        chosen("03111", "03.11", "2.1", activity_scheme="EMTAK2025", activity_label="Merekalapüük"),
    ),
    "EMTAK 2008 follows Rev. 2": (
        [[activity("45201", "45.20", version=2)]],
        chosen("45201", "45.20", "2", activity_scheme="EMTAK2008", nace_section="T"),
    ),
    "EMTAK 2003 is no NACE": (
        [[activity("52111", "52.11", version=1)]],
        chosen("52111", None, None),
    ),
    "an unknown version is reported": (
        [[activity("03111", "03.11", version=4)]],
        chosen("03111", None, None, broken={"unknown_activity_scheme"}),
    ),
    "a control character shifts no value": (
        [[activity("62101", "62.10", emtak_tekstina="Tark\x01vara")]],
        chosen("62101", "62.10", "2.1", activity_label="Tark vara"),
    ),
    "a group": ([[activity("731", "73.1")]], chosen("731", "73.1", "2.1")),
    "a division": ([[activity("03", "03")]], chosen("03", "03", "2.1", nace_section="A")),
    "without a NACE code EMTAK gives it": (
        [[activity("03211", None)]],
        chosen("03211", "03.21", "2.1"),
    ),
    "one EMTAK code has one NACE code": (
        [[activity("03111", "03.1")]],
        chosen("03111", "03.11", "2.1"),
    ),
    "a stray NACE code is outvoted": (
        [[activity("47121", "99.00")]],
        chosen("47121", "47.12", "2.1"),
    ),
    "ended and secondary activities lose": (
        [[NEW | {"lopp_kpv": "31.12.2025"}, LATER | {"on_pohitegevusala": False}, OLD]],
        chosen("47911", "47.91", "2"),
    ),
    "an end that is still to come": (
        [[NEW | {"lopp_kpv": "31.12.2026"}]],
        chosen("47121", "47.12", "2.1"),
    ),
    "the newer scheme wins": ([[OLD, NEW]], chosen("47121", "47.12", "2.1")),
    "then the later start": ([[LATER, NEW]], chosen("01111", "01.11", "2.1")),
    "in either order": ([[NEW, LATER]], chosen("01111", "01.11", "2.1")),
    "a repeated record adds no row": ([[NEW], [LATER]], chosen("01111", "01.11", "2.1")),
    "only a secondary activity": ([[NEW | {"on_pohitegevusala": False}]], NONE),
    "an empty list": ([[]], NONE),
    "no list": ([None], NONE),
    "text where the list should be": (["puudub"], NONE),
    "no record": ([], NONE),
}
CASES = {name: (estonian(n), expected) for n, (name, (_, expected)) in enumerate(LISTS.items())}
RECORDS = [
    {
        "ariregistri_kood": estonian_code(n),
        "yldandmed_teatatud_tegevusalad": json.dumps(listed) if type(listed) is list else listed,
    }
    for n, (lists, _) in enumerate(LISTS.values())
    for listed in lists
]

test_the_main_activity = case_test("ee_companies", {}, CASES, ee_activities=RECORDS)
