"""A company number. A VAT number is unrelated to it, and the register does not list one."""

from registry_lakehouse.countries import KeySource, TypedId


def parse(compact: str, _: KeySource) -> TypedId | None:
    return TypedId("business_id", compact.lstrip("0"))
