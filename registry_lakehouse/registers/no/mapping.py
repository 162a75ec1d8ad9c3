"""Norway: live entities, sole proprietors among them, and their workplaces."""

import datetime as dt

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.registers.no import ids
from registry_lakehouse.silver import checksums
from registry_lakehouse.silver.canonical import canonical
from registry_lakehouse.silver.codes import first_match, lookup
from registry_lakehouse.silver.text import code, is_filled, is_true, text, without

# Nothing in a record says which revision it follows.
_REV_2_1_FROM = dt.date(2025, 9, 1)
_STATUS_FLAGS = ("konkurs", "underAvvikling", "underTvangsavviklingEllerTvangsopplosning")
_ADDRESS_PARTS = ("adresse", "postnummer", "poststed", "kommunenummer", "landkode")


def to_canonical(rows: DataFrame, contract: Contract) -> DataFrame:
    rows = rows.withColumns(
        {
            "form": F.upper(code("organisasjonsform_kode")),
            "state": _state(),
            **_cleaned("forretningsadresse"),
        }
    )
    form = F.col("form")
    legal_form = lookup(contract.codes["legal_form"], form)
    return canonical(
        rows,
        contract,
        **_common_fields(contract),
        previous_names=_previous_names(),
        # An estate or a forced VAT registration may be a person's or a company's.
        may_be_person=form.isin("KBO", "BO", "TVAM"),
        legal_form=legal_form,
        legal_form_raw=form,
        closure_date=F.col("slettedato"),
        vat_number=F.when(
            is_true("registrertIMvaregisteret"), F.concat(F.lit("NO"), "id", F.lit("MVA"))
        ),
        home_country=without(code("underlagtLovgivningLandKode"), "NO"),
        home_register_id=F.when(legal_form == "branch", text("registreringsnummerIHjemlandet")),
    )


def to_workplaces(rows: DataFrame, contract: Contract, owners: DataFrame) -> DataFrame:
    state = first_match(
        [
            (F.col("slettedato").isNotNull(), "slettedato"),
            (F.col("nedleggelsesdato") <= F.col("_valid_from"), "nedleggelsesdato"),
        ]
    ).otherwise("registrert")
    workplaces = rows.withColumns(
        {"owner": code("overordnetEnhet"), "state": state, **_cleaned("beliggenhetsadresse")}
    )
    known = owners.select(
        F.col("business_id").alias("owner"),
        F.lit(True).alias("owner_is_known"),
        F.col("is_natural_person").alias("owner_is_person"),
        F.col("legal_form").alias("owner_form"),
        F.col("legal_form_raw").alias("owner_form_raw"),
    )
    return canonical(
        # Many workplaces to one owner.
        workplaces.join(known, "owner", "left"),
        contract,
        **_common_fields(contract),
        legal_entity_id=F.col("owner"),
        is_natural_person=F.col("owner_is_person"),
        owner_is_missing=F.col("owner_is_known").isNull(),
        legal_form=F.col("owner_form"),
        legal_form_raw=F.col("owner_form_raw"),
        closure_date=F.coalesce("nedleggelsesdato", "slettedato"),
    )


def unit_key(ids: Column, contract: Contract) -> Column:
    return code(ids)


def changes_with_time(contract: Contract, since: dt.date, until: dt.date) -> Column:
    return F.lit(since < _REV_2_1_FROM <= until)


def _cleaned(visiting_address: str) -> dict[str, Column]:
    return {
        "id": code("organisasjonsnummer"),
        "activity": without(code("naeringskode1_kode"), "00.000"),
        **_address(visiting_address),
    }


def _common_fields(contract: Contract) -> dict[str, Column]:
    """What entities and workplaces tell alike, from `state` and the `_cleaned` columns."""
    activity, postcode = F.col("activity"), F.col("postnummer")
    is_rev_2_1 = F.col("_snapshot_date") >= F.lit(_REV_2_1_FROM)
    follows_nace = activity.rlike("^[0-9]{2}[.][0-9]{1,3}$")
    scheme = F.when(follows_nace & is_rev_2_1, "SN2025").when(follows_nace, "SN2007")
    employees = F.col("antallAnsatte").try_cast("int")
    gives_headcount = is_filled("antallAnsatte").eqNullSafe(True)
    # Counts under five are withheld.
    is_withheld = is_true("harRegistrertAntallAnsatte") & ~gives_headcount
    is_foreign = F.coalesce(
        ~F.col("landkode").isin("NO", "SJ"), F.when(postcode.isNotNull(), False)
    )
    return {
        "business_id": F.col("id"),
        "id_is_valid": is_organisation_number(F.col("id")),
        "company_name": text("navn"),
        "status": lookup(contract.codes["status"], F.col("state")),
        "status_raw": F.col("state"),
        "registration_date": F.col("registreringsdatoEnhetsregisteret"),
        "activity_code": activity,
        "activity_scheme": scheme,
        "activity_label": text("naeringskode1_beskrivelse"),
        "nace_digits": F.when(follows_nace, F.concat(activity.substr(1, 2), activity.substr(4, 2))),
        "nace_revision": F.when(is_rev_2_1, "2.1").otherwise("2"),
        "employees_min": F.when(is_withheld, 1).when(employees >= 0, employees),
        "employees_max": F.when(is_withheld, 4).when(employees >= 0, employees),
        "gives_headcount": gives_headcount,
        "address_line": _street(),
        "postal_code": F.when(is_foreign | postcode.rlike("^[0-9]{4}$"), postcode),
        "gives_postal_code": postcode.isNotNull(),
        "city": text("poststed"),
        "municipality_code": F.col("kommunenummer"),
        "is_foreign_address": is_foreign,
        "address_country": F.when(is_foreign, F.col("landkode")),
    }


def _state() -> Column:
    """The name of the key that decides the status, or a flag's value when it is no boolean."""
    return first_match(
        [
            (F.col("slettedato").isNotNull(), "slettedato"),
            *((is_true(flag), flag) for flag in _STATUS_FLAGS),
            (F.col("underRekonstruksjonsforhandlingDato").isNotNull(), "underRekonstruksjon"),
            *((F.col(f).isNotNull() & is_true(f).isNull(), F.col(f)) for f in _STATUS_FLAGS),
        ]
    ).otherwise("registrert")


def _address(visiting: str) -> dict[str, Column]:
    """The visiting address, or else the postal one, never a mix of the two."""
    has_visiting = F.coalesce(*(f"{visiting}_{p}" for p in _ADDRESS_PARTS)).isNotNull()
    return {
        part: code(
            F.when(has_visiting, F.col(f"{visiting}_{part}")).otherwise(
                F.col(f"postadresse_{part}")
            )
        )
        for part in _ADDRESS_PARTS
    }


def _street() -> Column:
    lines = F.from_json("adresse", "array<string>")
    kept = F.filter(lines, lambda line: F.trim(line) != "")
    return text(F.array_join(kept, ", "))


def _previous_names() -> Column:
    history = F.from_json("historiskeNavn", "array<struct<navn:string>>")
    return code(F.array_join(F.transform(history, lambda former: former["navn"]), "\n"))


def is_organisation_number(value: Column) -> Column:
    total = checksums.weighted_sum(checksums.digits(value, 9), ids.WEIGHTS)
    return checksums.valid_if(total % 11 == 0, value, "[0-9]{9}")
