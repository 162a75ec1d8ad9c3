"""The Estonian words in addresses."""

from registry_lakehouse.address_words import AddressWords

WORDS = AddressWords(
    is_shared=True,
    house_number="after_street",
    street_types=(" TN", " MNT", " PST", " TEE"),
    building_ends=("MAJA", "KESKUS"),
    abbreviations={" TÄNAV ": " ", " TN ": " ", " MAANTEE ": " MNT ", " PUIESTEE ": " PST "},
    floors=("KORRUS",),
    units=("KORTER",),
    after_name=("AS", "OÜ", "MTÜ"),
    street_starts=("[^ ,]+ (?:tn|mnt|pst|tee)[.]? [0-9]",),
    optional_words=("tn", "tanav"),
    street_kinds=(("mnt", "maantee"), ("pst", "puiestee")),
)
