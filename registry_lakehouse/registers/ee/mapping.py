"""Estonia: live legal entities and sole proprietors. Activities come from a side file."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.countries import SideFile
from registry_lakehouse.registers.ee import ids
from registry_lakehouse.silver import checksums
from registry_lakehouse.silver.canonical import canonical
from registry_lakehouse.silver.codes import lookup
from registry_lakehouse.silver.dates import parse_date
from registry_lakehouse.silver.text import code, extracted, is_true, text, without

_ACTIVITY_KEYS = (
    "emtak_kood",
    "emtak_tekstina",
    "emtak_versioon",
    "nace_kood",
    "on_pohitegevusala",
    "algus_kpv",
    "lopp_kpv",
)
# It sorts before every letter, so joined values compare as they would one by one.
_BELOW_TEXT = "\x01"


def to_canonical(
    rows: DataFrame, contract: Contract, ee_activities: SideFile | None = None
) -> DataFrame:
    rows = rows.withColumns(
        {
            "id": code("ariregistri_kood"),
            "form": text("ettevotja_oiguslik_vorm"),
            "street": text("asukoht_ettevotja_aadressis"),
            "place": text("asukoha_ehak_tekstina"),
            "place_code": code("asukoha_ehak_kood"),
            "postcode": text("indeks_ettevotja_aadressis"),
        }
    )
    if ee_activities:
        rows = rows.join(_main_activities(ee_activities), "id", "left")
    form, status, postcode = F.col("form"), code("ettevotja_staatus"), F.col("postcode")
    # There is no country column: an address abroad is one without an Estonian settlement.
    is_foreign = F.when(F.coalesce("place_code", "place").isNotNull(), False).when(
        F.coalesce("street", "postcode").isNotNull(), True
    )
    # `place` reads settlement, municipality, county. A linnaosa is a district of the city after it.
    settlement = extracted("place", "^(?:[^,]* linnaosa, *)?([^,]+)")
    return canonical(
        rows,
        contract,
        business_id=F.col("id"),
        id_is_valid=is_registry_code(F.col("id")),
        company_name=text("nimi"),
        legal_form=lookup(contract.codes["legal_form"], form),
        legal_form_raw=form,
        status=lookup(contract.codes["status"], status),
        status_raw=status,
        registration_date=F.col("ettevotja_esmakande_kpv"),
        vat_number=F.upper(code("kmkr_nr")),
        address_line=F.col("street"),
        locality=extracted("place", "^([^,]*) linnaosa,"),
        postal_code=F.when(is_foreign | postcode.rlike("^[0-9]{5}$"), postcode),
        gives_postal_code=postcode.isNotNull(),
        city=without(F.regexp_replace(settlement, " (linn|alev|alevik|küla)$", ""), ""),
        county=extracted("place", "([^, ][^,]* maakond)$"),
        municipality_code=F.col("place_code"),
        is_foreign_address=is_foreign,
        **(_activity(ee_activities.contract) if ee_activities else {}),
    )


def is_registry_code(value: Column) -> Column:
    *digits, check = checksums.digits(value, 8)
    first = checksums.weighted_sum(digits, ids.WEIGHTS) % 11
    second = checksums.weighted_sum(digits, ids.SECOND_WEIGHTS) % 11 % 10
    expected = F.when(first < 10, first).otherwise(second)
    return checksums.valid_if(expected == check, value, "[0-9]{8}")


def _main_activities(side: SideFile) -> DataFrame:
    """One row an id. Of several main activities the newest scheme wins, then the latest start."""
    keys = ",".join(f"{key}:string" for key in _ACTIVITY_KEYS)
    listed = F.from_json("yldandmed_teatatud_tegevusalad", f"array<struct<{keys}>>")
    activities = side.rows.select(
        code("ariregistri_kood").alias("id"), "_snapshot_date", F.explode(listed).alias("listed")
    ).select("id", "_snapshot_date", *(code(f"listed.{key}").alias(key) for key in _ACTIVITY_KEYS))
    start, end = (
        parse_date(F.col(key), side.contract.layout.date_format)
        for key in ("algus_kpv", "lopp_kpv")
    )
    goes_on = F.col("lopp_kpv").isNull() | (end > F.col("_snapshot_date"))
    national = F.coalesce("emtak_kood", "nace_kood")
    # The greatest of these wins, and engines disagree on where a null lies.
    ranked = {
        "version": F.col("emtak_versioon"),
        "start": start.try_cast("string"),
        "national": national,
        "nace": F.col("nace_kood"),
        "label": F.col("emtak_tekstina"),
    }
    # One text, since Sail takes many times as long to find the greatest struct.
    parts = (F.replace(value, F.lit(_BELOW_TEXT), F.lit(" ")) for value in ranked.values())
    rank = F.concat_ws(_BELOW_TEXT, *(F.coalesce(part, F.lit("")) for part in parts))
    same_code = Window.partitionBy("main_version", "main_national")
    same_meaning = Window.partitionBy("main_version", "main_national", "main_nace")
    nace = F.coalesce("main_nace", F.lit(""))
    standing = F.struct(F.length(nace).alias("digits"), "votes", nace.alias("nace"))
    return (
        activities.where(is_true("on_pohitegevusala") & goes_on & national.isNotNull())
        .groupBy("id")
        .agg(F.max(rank).alias("main"))
        .select(
            "id",
            *(
                without(F.split_part("main", F.lit(_BELOW_TEXT), F.lit(n)), "").alias(
                    f"main_{name}"
                )
                for n, name in enumerate(ranked, 1)
            ),
        )
        # A code must mean one thing: the commonest of the fullest NACE codes given for it.
        .withColumn("votes", F.count("*").over(same_meaning))
        .withColumn("main_nace", without(F.max(standing).over(same_code)["nace"], ""))
        .drop("votes")
    )


def _activity(side: Contract) -> dict[str, Column]:
    national, version = F.col("main_national"), F.col("main_version")
    revision = lookup(side.codes["nace_revision"], version)
    # EMTAK is NACE with a fifth digit. Some firms give only a division or a group.
    digits = F.replace(F.coalesce("main_nace", national), F.lit("."), F.lit("")).substr(1, 4)
    return {
        "activity_code": national,
        "activity_scheme": lookup(side.codes["activity_scheme"], version),
        "activity_label": text("main_label"),
        "nace_digits": F.when(revision.isNotNull(), digits),
        "nace_revision": revision,
        "owner_is_missing": national.isNull(),
    }
