"""Navarra: the sites that were open on each 1 January. There are no dates and no statuses."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from registry_lakehouse.contracts import Contract
from registry_lakehouse.registers.es import ids
from registry_lakehouse.silver import checksums
from registry_lakehouse.silver.canonical import canonical
from registry_lakehouse.silver.codes import headcount, lookup
from registry_lakehouse.silver.text import (
    code,
    extracted,
    joined,
    text,
    whole_number,
    without,
    zero_padded,
)

_PROVINCE = "31"


def to_canonical(rows: DataFrame, contract: Contract) -> DataFrame:
    has_site_activity = _activity("cnae09_local").isNotNull()
    rows = rows.withColumns(
        {
            "tax_id": F.upper(code("dnici")),
            "postcode": zero_padded(without(whole_number("codpost"), "0", "00000"), 5),
            "cnae": F.coalesce(_activity("cnae09_local"), _activity("cnae09_ppal")),
            "label": F.when(has_site_activity, text("cnae09_descrip_local")).otherwise(
                text("cnae09_descrip_ppal")
            ),
            "municipality": _municipality_in_any_year(),
        }
    ).withColumn("is_entity", is_entity_tax_id(F.col("tax_id")))
    tax_id, postcode, cnae = F.col("tax_id"), F.col("postcode"), F.col("cnae")
    # Bronze has already replaced every personal id by a pseudonym that starts with X.
    is_person = tax_id.startswith("X")
    # A few rows have another province's postcode beside a Navarra town's name.
    is_elsewhere = (~postcode.startswith(_PROVINCE)).eqNullSafe(True)
    municipality = F.when(~is_elsewhere, F.col("municipality"))
    follows_nace = cnae.rlike("^[0-9]{4}$")
    number = without(F.coalesce(whole_number("portalt"), code("portalt")), "0")
    # `restot` is the floor and door, or a filler such as ". ." or "-PBJ-".
    floor = F.when(~F.col("restot").rlike("^[ .-]*$|^ *-.*- *$"), text("restot"))
    return canonical(
        rows,
        contract,
        business_id=F.col("site_key"),
        id_is_valid=is_person | F.col("is_entity"),
        legal_entity_id=tax_id,
        company_name=text("nombre"),
        may_be_person=~F.col("is_entity"),
        legal_form=F.when(is_person, "sole_trader").otherwise(
            lookup(contract.codes["legal_form"], tax_id)
        ),
        legal_form_raw=F.when(~is_person, F.substring(tax_id, 1, 1)),
        status=F.lit("active"),
        activity_code=cnae,
        activity_scheme=F.when(follows_nace, "CNAE-2009"),
        activity_label=F.col("label"),
        nace_digits=F.when(
            follows_nace, F.coalesce(lookup(contract.codes["split_class"], cnae), cnae)
        ),
        nace_revision=F.lit("2"),
        **headcount(contract, text("tramo_asal")),
        address_line=joined(", ", joined(" ", text("msiglat"), text("callet"), number), floor),
        postal_code=F.when(F.length(postcode) == 5, postcode),
        gives_postal_code=~F.col("codpost").rlike("^[0. ]*$"),
        city=extracted(municipality, "[|](.+)"),
        municipality_code=F.concat(F.lit(_PROVINCE), extracted(municipality, "^([0-9]+)")),
        is_foreign_address=is_elsewhere,
    )


def is_entity_tax_id(value: Column) -> Column:
    check = F.translate(F.substring(value, 9, 1), ids.CHECK_LETTERS, "0123456789")
    is_valid = checksums.passes_luhn(F.concat(F.substring(value, 2, 7), check))
    return checksums.valid_if(is_valid, value, ids.ENTITY.pattern)


def _activity(column: str) -> Column:
    return without(F.coalesce(zero_padded(whole_number(column), 4), code(column)), "0000")


def _municipality_in_any_year() -> Column:
    """`code|name`. 2020 has none, so take the site's latest before, or else its first after."""
    number = zero_padded(without(whole_number("cod_cmun"), "0", "000"), 3)
    name = text("nombre_cmun")
    own = F.when(
        F.coalesce(number, name).isNotNull(),
        F.concat(F.coalesce(number, F.lit("")), F.lit("|"), F.coalesce(name, F.lit(""))),
    )
    # With the year in front, the greatest text is the latest.
    dated = F.concat(F.year("_valid_from").cast("string"), own)
    site = Window.partitionBy("site_key")
    borrowed = F.coalesce(F.max(dated).over(site.orderBy("_valid_from")), F.min(dated).over(site))
    return F.coalesce(own, F.substring(borrowed, 5, 1000))
