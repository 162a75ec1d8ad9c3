"""What an analyst would write instead: the six registers as cleaned, typed Parquet.

No history, checks, lineage or geocoding. It borrows the contracts' code lists and nothing else.

    python benchmarks/duckdb_baseline.py OUT SOURCE=FOLDER...

prints the rows written for each country, as JSON.
"""

import csv
import gzip
import json
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import yaml

_CONTRACTS = Path(__file__).parent.parent / "contracts"
_SECTION_BY_DIVISION = (
    "AAA-BBBBBCCCCCCCCCCCCCCCCCCCCCCCC-DEEEE-FFF-GGG-HHHHH-II-JJJKKKLLL-MNNNNNNN-OOOOOO-PQRRR-"
    "SSSSTTTUUV"
)
_TYPES = {
    "VARCHAR": "country_code business_id legal_entity_id grain company_name previous_names "
    "legal_form legal_form_raw status status_raw activity_code activity_scheme nace_code "
    "nace_revision nace_section vat_number address_line locality postal_code city county "
    "municipality_code address_country home_country home_register_id legal_entity_status",
    "BOOLEAN": "is_head_office is_natural_person is_opted_out is_dormant is_facing_strike_off "
    "is_foreign_address",
    "DATE": "registration_date closure_date",
    "INTEGER": "employees_min employees_max grid_epsg",
    "BIGINT": "grid_x_cm grid_y_cm",
}
# The fastest of those tried. Large dictionaries make smaller files, but cost a sixth more time.
_PARQUET = "FORMAT parquet, COMPRESSION snappy, DICTIONARY_SIZE_LIMIT 256, WRITE_BLOOM_FILTER false"
_MACROS = """
CREATE MACRO code(x) AS nullif(trim(x), '');
CREATE MACRO clean(x) AS CASE
    WHEN contains(x, '  ') OR starts_with(x, ' ') OR ends_with(x, ' ')
    THEN code(regexp_replace(x, ' +', ' ', 'g')) ELSE nullif(x, '') END;
CREATE MACRO shown(x) AS nullif(x, '[ND]');
CREATE MACRO digits(x, width) AS lpad(nullif(TRY_CAST(x AS INTEGER), 0)::VARCHAR, width, '0');
CREATE MACRO dotted(x) AS x[1:2] || '.' || x[3:4];
"""

Folders = Mapping[str, Path]
# A FROM clause, and the expression for each column that the register has.
Query = tuple[str, dict[str, str]]


def france(folders: Folders, scratch: Path) -> Query:
    form = _lookup("fr_legal_units", "legal_form", "category")
    rows = f"""'{folders["fr_establishments"]}/*.parquet' sites LEFT JOIN (
        SELECT TRY_CAST(siren AS INTEGER) AS owner,
            categorieJuridiqueUniteLegale::VARCHAR AS category, {form} AS form,
            shown(coalesce(denominationUniteLegale, denominationUsuelle1UniteLegale)) AS name,
            statutDiffusionUniteLegale = 'P' AS opts_out
        FROM '{folders["fr_legal_units"]}/*.parquet'
    ) ON owner = TRY_CAST(sites.siren AS INTEGER)"""
    activity, scheme = (
        "activitePrincipaleEtablissement",
        "nomenclatureActivitePrincipaleEtablissement",
    )
    x, y = (
        f"TRY_CAST(coordonneeLambert{axis}Etablissement AS DOUBLE)"
        for axis in ("Abscisse", "Ordonnee")
    )
    overseas_grid = _lookup("fr_establishments", "overseas_grid", "codeCommuneEtablissement")
    return rows, {
        "business_id": "siret",
        "legal_entity_id": "sites.siren",
        "grain": "'site'",
        "is_head_office": "etablissementSiege",
        "company_name": "name",
        "is_natural_person": "category = '1000'",
        "is_opted_out": "statutDiffusionEtablissement = 'P' OR coalesce(opts_out, false)",
        "legal_form": "form",
        "legal_form_raw": "category",
        "status": "if(etatAdministratifEtablissement = 'A', 'active', 'closed')",
        "status_raw": "etatAdministratifEtablissement",
        "registration_date": "nullif(dateCreationEtablissement, DATE '1900-01-01')",
        "closure_date": "if(etatAdministratifEtablissement = 'F', dateDebut, NULL)",
        "activity_code": f"nullif({activity}, '00.00Z')",
        "activity_scheme": scheme,
        "nace_code": f"if({scheme} IN ('NAFRev2', 'NAF2025'), {activity}[1:5], NULL)",
        "nace_revision": f"CASE {scheme} WHEN 'NAFRev2' THEN '2' WHEN 'NAF2025' THEN '2.1' END",
        **_headcount("fr_establishments", "trancheEffectifsEtablissement"),
        "address_line": "if(statutDiffusionEtablissement = 'P', NULL, concat_ws(' ', "
        "numeroVoieEtablissement, indiceRepetitionEtablissement, typeVoieEtablissement, "
        "libelleVoieEtablissement))",
        "postal_code": "shown(codePostalEtablissement)",
        "city": "coalesce(libelleCommuneEtablissement, libelleCommuneEtrangerEtablissement)",
        "municipality_code": "codeCommuneEtablissement",
        "is_foreign_address": "codePaysEtrangerEtablissement IS NOT NULL",
        "address_country": "libellePaysEtrangerEtablissement",
        "grid_x_cm": f"{x} * 100",
        "grid_y_cm": f"{y} * 100",
        "grid_epsg": f"CASE WHEN {x} IS NULL THEN NULL WHEN codeCommuneEtablissement LIKE '97%' "
        f"THEN ({overseas_grid})::INTEGER ELSE 2154 END",
    }


def united_kingdom(folders: Folders, scratch: Path) -> Query:
    sic = "split_part(SICCode_SicText_1, ' - ', 1)"
    has_activity = f"{sic} NOT IN ('99999', '74990', '98000', 'None Supplied')"
    is_abroad = f"({_lookup('gb_companies', 'home_nation', 'upper(RegAddress_Country)')}) IS NULL"
    former_names = ", ".join(f"PreviousName_{n}_CompanyName" for n in range(1, 11))
    postcode = "replace(upper(RegAddress_PostCode), ' ', '')"
    # Some names hold an undoubled quote. With an escape, DuckDB drops the records after it.
    return _csv(_unzipped(folders["gb_companies"], scratch), escape=""), {
        "business_id": "CompanyNumber",
        "company_name": """replace(CompanyName, '""', '"')""",
        "previous_names": f"nullif(concat_ws(chr(10), {former_names}), '')",
        "is_natural_person": "false",
        "legal_form": _lookup("gb_companies", "legal_form", "upper(CompanyCategory)"),
        "legal_form_raw": "CompanyCategory",
        "status": _lookup("gb_companies", "status", "upper(CompanyStatus)"),
        "status_raw": "CompanyStatus",
        "registration_date": "try_strptime(IncorporationDate, '%d/%m/%Y')",
        "closure_date": "try_strptime(DissolutionDate, '%d/%m/%Y')",
        "is_dormant": f"Accounts_AccountCategory = 'DORMANT' OR {sic} = '99999'",
        "is_facing_strike_off": "contains(CompanyStatus, 'Strike off')",
        "activity_code": f"if({has_activity}, {sic}, NULL)",
        "activity_scheme": f"CASE strlen({sic}) WHEN 5 THEN 'SIC 2007' WHEN 4 THEN 'SIC 2003' END",
        "nace_code": f"if({has_activity} AND strlen({sic}) = 5, dotted({sic}), NULL)",
        "nace_revision": "'2'",
        "address_line": "concat_ws(', ', RegAddress_POBox, RegAddress_AddressLine1, "
        "RegAddress_AddressLine2)",
        "locality": "clean(RegAddress_AddressLine2)",
        "postal_code": f"{postcode}[:-4] || ' ' || {postcode}[-3:]",
        "city": "RegAddress_PostTown",
        "county": "clean(RegAddress_County)",
        "is_foreign_address": f"RegAddress_Country IS NOT NULL AND {is_abroad}",
        "address_country": f"if({is_abroad}, RegAddress_Country, NULL)",
        "home_country": "nullif(CountryOfOrigin, 'United Kingdom')",
    }


def ireland(folders: Folders, scratch: Path) -> Query:
    return _csv(_unzipped(folders["ie_companies"], scratch)), {
        "business_id": "company_num",
        "company_name": "company_name",
        "is_natural_person": "false",
        "legal_form": _lookup("ie_companies", "legal_form", "upper(company_type)"),
        "legal_form_raw": "company_type",
        "status": _lookup("ie_companies", "status", "upper(trim(company_status))"),
        "status_raw": "code(company_status)",
        "registration_date": "TRY_CAST(nullif(company_reg_date, '1753-01-01') AS DATE)",
        "closure_date": "TRY_CAST(comp_dissolved_date AS DATE)",
        "is_facing_strike_off": "starts_with(company_status, 'Strike Off Listed')",
        "activity_code": "coalesce(digits(nace_v2_code, 4), princ_object_code)",
        "activity_scheme": "if(digits(nace_v2_code, 4) IS NULL, 'NACE Rev. 1.1', 'NACE Rev. 2')",
        "nace_code": "dotted(digits(nace_v2_code, 4))",
        "nace_revision": "'2'",
        "address_line": "concat_ws(', ', company_address_1, company_address_2, company_address_3)",
        "postal_code": "upper(code(eircode))",
        "city": "upper(code(split_part(company_address_4, ',', 1)))",
        "county": "upper(code(split_part(company_address_4, ',', 2)))",
    }


_NORWEGIAN_ADDRESS = (
    "STRUCT(adresse VARCHAR[], postnummer VARCHAR, poststed VARCHAR, kommunenummer VARCHAR, "
    "landkode VARCHAR)"
)
# Of entities and workplaces alike.
_NORWEGIAN_COLUMNS = {
    "business_id": "organisasjonsnummer",
    "company_name": "navn",
    "registration_date": "TRY_CAST(registreringsdatoEnhetsregisteret AS DATE)",
    "activity_code": "nullif(naeringskode1.kode, '00.000')",
    "activity_scheme": "'SN2025'",
    "nace_code": "nullif(naeringskode1.kode, '00.000')[1:5]",
    "nace_revision": "'2.1'",
    "employees_min": "coalesce(antallAnsatte, if(harRegistrertAntallAnsatte, 1, NULL))",
    "employees_max": "coalesce(antallAnsatte, if(harRegistrertAntallAnsatte, 4, NULL))",
    "address_line": "array_to_string(place.adresse, ', ')",
    "postal_code": "place.postnummer",
    "city": "place.poststed",
    "municipality_code": "place.kommunenummer",
    "is_foreign_address": "place.landkode <> 'NO'",
    "address_country": "nullif(place.landkode, 'NO')",
}


def norway(folders: Folders, scratch: Path) -> Query:
    unpacked = _gunzipped(folders["no_entities"], scratch)
    columns = {
        "organisasjonsnummer": "VARCHAR",
        "navn": "VARCHAR",
        "historiskeNavn": "STRUCT(navn VARCHAR)[]",
        "organisasjonsform": "STRUCT(kode VARCHAR)",
        "naeringskode1": "STRUCT(kode VARCHAR)",
        "registreringsdatoEnhetsregisteret": "VARCHAR",
        "slettedato": "VARCHAR",
        "konkurs": "BOOLEAN",
        "underAvvikling": "BOOLEAN",
        "underTvangsavviklingEllerTvangsopplosning": "BOOLEAN",
        "antallAnsatte": "INTEGER",
        "harRegistrertAntallAnsatte": "BOOLEAN",
        "registrertIMvaregisteret": "BOOLEAN",
        "forretningsadresse": _NORWEGIAN_ADDRESS,
        "postadresse": _NORWEGIAN_ADDRESS,
        "underlagtLovgivningLandKode": "VARCHAR",
        "registreringsnummerIHjemlandet": "VARCHAR",
    }
    rows = f"""(SELECT *, coalesce(forretningsadresse, postadresse) AS place
        FROM read_json('{unpacked}', format = 'array', columns = {columns}))"""
    return rows, {
        **_NORWEGIAN_COLUMNS,
        "previous_names": "nullif(array_to_string([n.navn FOR n IN historiskeNavn], chr(10)), '')",
        "is_natural_person": "organisasjonsform.kode IN ('ENK', 'PERS')",
        "legal_form": _lookup("no_entities", "legal_form", "organisasjonsform.kode"),
        "legal_form_raw": "organisasjonsform.kode",
        "status": "CASE WHEN slettedato IS NOT NULL THEN 'closed' WHEN konkurs THEN 'insolvency' "
        "WHEN underAvvikling OR underTvangsavviklingEllerTvangsopplosning THEN 'liquidation' "
        "ELSE 'active' END",
        "closure_date": "TRY_CAST(slettedato AS DATE)",
        "vat_number": "if(registrertIMvaregisteret, 'NO' || organisasjonsnummer || 'MVA', NULL)",
        "home_country": "underlagtLovgivningLandKode",
        "home_register_id": "registreringsnummerIHjemlandet",
    }


def norwegian_workplaces(folders: Folders, scratch: Path, entities: Path) -> Query:
    unpacked = _gunzipped(folders["no_workplaces"], scratch)
    columns = {
        "organisasjonsnummer": "VARCHAR",
        "overordnetEnhet": "VARCHAR",
        "navn": "VARCHAR",
        "naeringskode1": "STRUCT(kode VARCHAR)",
        "registreringsdatoEnhetsregisteret": "VARCHAR",
        "nedleggelsesdato": "VARCHAR",
        "antallAnsatte": "INTEGER",
        "harRegistrertAntallAnsatte": "BOOLEAN",
        "beliggenhetsadresse": _NORWEGIAN_ADDRESS,
        "postadresse": _NORWEGIAN_ADDRESS,
    }
    rows = f"""(SELECT *, coalesce(beliggenhetsadresse, postadresse) AS place
        FROM read_json('{unpacked}', format = 'array', columns = {columns}))
        LEFT JOIN '{entities}' owners ON owners.business_id = overordnetEnhet"""
    return rows, {
        **_NORWEGIAN_COLUMNS,
        "legal_entity_id": "overordnetEnhet",
        "grain": "'site'",
        "is_natural_person": "coalesce(owners.is_natural_person, true)",
        "legal_form": "owners.legal_form",
        "legal_form_raw": "owners.legal_form_raw",
        "status": "if(nedleggelsesdato IS NULL, 'active', 'closed')",
        "closure_date": "TRY_CAST(nedleggelsesdato AS DATE)",
    }


def estonia(folders: Folders, scratch: Path) -> Query:
    (unpacked,) = _unzipped(folders["ee_activities"], scratch)
    columns = {
        "ariregistri_kood": "VARCHAR",
        "yldandmed": "STRUCT(teatatud_tegevusalad STRUCT(emtak_kood VARCHAR, nace_kood VARCHAR, "
        "emtak_versioon VARCHAR, on_pohitegevusala BOOLEAN, lopp_kpv VARCHAR)[])",
    }
    rows = f"""{_csv(_unzipped(folders["ee_companies"], scratch), ";")} LEFT JOIN (
        SELECT ariregistri_kood AS owner, [a FOR a IN yldandmed.teatatud_tegevusalad
            IF a.on_pohitegevusala AND a.lopp_kpv IS NULL][1] AS activity
        FROM read_json('{unpacked}', format = 'array', columns = {columns})
    ) ON owner = ariregistri_kood"""
    return rows, {
        "business_id": "ariregistri_kood",
        "company_name": "nimi",
        "is_natural_person": "ettevotja_oiguslik_vorm = 'Füüsilisest isikust ettevõtja'",
        "legal_form": _lookup("ee_companies", "legal_form", "upper(ettevotja_oiguslik_vorm)"),
        "legal_form_raw": "ettevotja_oiguslik_vorm",
        "status": _lookup("ee_companies", "status", "ettevotja_staatus"),
        "status_raw": "ettevotja_staatus",
        "registration_date": "try_strptime(ettevotja_esmakande_kpv, '%d.%m.%Y')",
        "activity_code": "activity.emtak_kood",
        "activity_scheme": _lookup("ee_activities", "activity_scheme", "activity.emtak_versioon"),
        "nace_code": "activity.nace_kood",
        "nace_revision": _lookup("ee_activities", "nace_revision", "activity.emtak_versioon"),
        "vat_number": "kmkr_nr",
        "address_line": "asukoht_ettevotja_aadressis",
        "postal_code": "indeks_ettevotja_aadressis",
        "city": "regexp_extract(asukoha_ehak_tekstina, '^(?:[^,]* linnaosa, )?([^,]+)', 1)",
        "county": "split_part(asukoha_ehak_tekstina, ', ', -1)",
        "municipality_code": "asukoha_ehak_kood",
        "is_foreign_address": "asukoha_ehak_kood IS NULL",
    }


def navarra(folders: Folders, scratch: Path) -> Query:
    is_entity = "regexp_full_match(dnici, '[ABCDEFGHJNPQRSUVW][0-9]{7}[0-9A-J]')"
    activity = "coalesce(digits(cnae09_local, 4), digits(cnae09_ppal, 4))"
    return _csv(list(folders["es_navarra"].iterdir())), {
        "business_id": "hex(hash(dnici, digits(codpost, 5), callet, digits(portalt, 4)))",
        "legal_entity_id": f"if({is_entity}, dnici, NULL)",
        "grain": "'site'",
        "company_name": "nombre",
        "is_natural_person": f"NOT {is_entity}",
        "legal_form": f"coalesce({_lookup('es_navarra', 'legal_form', 'dnici')}, 'sole_trader')",
        "status": "'active'",
        "activity_code": activity,
        "activity_scheme": "'CNAE-2009'",
        "nace_code": f"dotted({activity})",
        "nace_revision": "'2'",
        **_headcount("es_navarra", "tramo_asal"),
        "address_line": "concat_ws(' ', msiglat, callet, TRY_CAST(portalt AS INTEGER))",
        "postal_code": "digits(codpost, 5)",
        "city": "nombre_cmun",
        "municipality_code": "'31' || digits(cod_cmun, 3)",
        "is_foreign_address": "digits(codpost, 5) NOT LIKE '31%'",
    }


_REGISTERS: dict[str, Callable[[Folders, Path], Query]] = {
    "FR": france,
    "NO": norway,
    "GB": united_kingdom,
    "IE": ireland,
    "EE": estonia,
    "ES": navarra,
}


def write_all(folders: Folders, out: Path) -> dict[str, int]:
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as scratch, duckdb.connect() as database:
        database.execute(f"SET preserve_insertion_order = false; SET temp_directory = '{scratch}'")
        database.execute(_MACROS)

        def copy(country: str, query: Query, path: Path) -> int:
            path.parent.mkdir(exist_ok=True)
            select = _select(country, *query)
            written = database.cursor().execute(f"COPY ({select}) TO '{path}' ({_PARQUET})")
            return int(written.fetchall()[0][0])

        def write(country: str) -> int:
            path = out / f"{country}.parquet"
            written = copy(country, _REGISTERS[country](folders, Path(scratch)), path)
            if country == "NO":
                workplaces = norwegian_workplaces(folders, Path(scratch), path)
                copy(country, workplaces, out / "workplaces" / path.name)
            return written

        # Unpacking and a JSON array each use one core, so a second register runs beside them.
        with ThreadPoolExecutor(2) as pool:
            return dict(zip(_REGISTERS, pool.map(write, _REGISTERS), strict=True))


def _select(country: str, rows: str, given: dict[str, str]) -> str:
    division = f"TRY_CAST(({given.get('nace_code', 'NULL::VARCHAR')})[1:2] AS INTEGER)"
    columns = {
        "country_code": f"'{country}'",
        "grain": "'legal_entity'",
        "legal_entity_id": given["business_id"],
        "nace_section": f"nullif('{_SECTION_BY_DIVISION}'[{division}], '-')",
    } | given
    typed = (
        f"({columns.get(name, 'NULL')})::{kind} AS {name}"
        for kind, names in _TYPES.items()
        for name in names.split()
    )
    # Cleaned in a second step, because a macro computes its argument at every mention.
    return f"""SELECT * REPLACE (
        if(is_natural_person, NULL, clean(company_name)) AS company_name,
        if(is_natural_person, NULL, clean(address_line)) AS address_line,
        clean(city) AS city
    ) FROM (SELECT {", ".join(typed)} FROM {rows})"""


def _gunzipped(folder: Path, scratch: Path) -> Path:
    # zlib unpacks faster than DuckDB's own gzip reader.
    path = next(folder.iterdir())
    with gzip.open(path) as packed, (scratch / path.stem).open("wb") as file:
        shutil.copyfileobj(packed, file, 1 << 20)
    return scratch / path.stem


def _unzipped(folder: Path, scratch: Path) -> list[Path]:
    files = []
    for path in folder.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                files.append(scratch / name)
                with archive.open(name) as member, files[-1].open("wb") as file:
                    shutil.copyfileobj(member, file, 1 << 20)
    return files


def _csv(files: list[Path], delimiter: str = ",", escape: str = '"') -> str:
    """With the dialect spelled out, since sniffing costs time."""
    with files[0].open(encoding="utf-8-sig", newline="") as file:
        header = next(csv.reader(file, delimiter=delimiter))
    columns = {name.strip().replace(".", "_"): "VARCHAR" for name in header}
    return f"""read_csv({[str(path) for path in files]}, columns = {columns}, header = true,
        delim = '{delimiter}', quote = '"', escape = '{escape}', auto_detect = false,
        strict_mode = false, ignore_errors = true)"""


@cache
def _contract(source: str) -> Any:
    return yaml.load((_CONTRACTS / f"{source}.yml").read_bytes(), Loader=yaml.CSafeLoader)


def _lookup(source: str, code_list: str, value: str) -> str:
    codes = _contract(source)["codes"][code_list]
    cases = [
        f"WHEN {value} IN ({_upper_literals(raw)}) THEN '{word}'"
        for word, raw in codes.get("exact", {}).items()
    ]
    prefixes = [(prefix, word) for word, raw in codes.get("prefix", {}).items() for prefix in raw]
    cases += [
        f"WHEN starts_with({value}, {_upper_literals([prefix])}) THEN '{word}'"
        for prefix, word in sorted(prefixes, key=lambda pair: -len(pair[0]))
    ]
    return f"CASE {' '.join(cases)} END"


def _upper_literals(texts: Iterable[str]) -> str:
    return ", ".join("'" + text.upper().replace("'", "''") + "'" for text in texts)


def _headcount(source: str, band: str) -> dict[str, str]:
    bands = _contract(source)["headcount_bands"]
    columns = {}
    for end, name in enumerate(("employees_min", "employees_max")):
        cases = (
            f"WHEN '{b}' THEN {ends[end]}" for b, ends in bands.items() if ends[end] is not None
        )
        # Most rows have no band, and skip the comparisons.
        columns[name] = f"if({band} <> 'NN', CASE {band} {' '.join(cases)} END, NULL)"
    return columns


if __name__ == "__main__":
    pairs = (argument.split("=", 1) for argument in sys.argv[2:])
    print(json.dumps(write_all({name: Path(path) for name, path in pairs}, Path(sys.argv[1]))))
