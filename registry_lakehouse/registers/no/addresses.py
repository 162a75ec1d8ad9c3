"""The Norwegian words in addresses."""

from registry_lakehouse.address_words import AddressWords

WORDS = AddressWords(
    is_shared=True,
    house_number="after_street",
    street_types=("GATA|GATEN?|GT|VE[IG](?:EN)?|VN|PLASS|TORG(?:ET)?",),
    building_ends=("HUSET", "BYGGET", "SENTER(?:ET)?"),
    abbreviations={
        "GATEN ": "GT ",
        "GATA ": "GT ",
        "GATE ": "GT ",
        "VEIEN ": "VN ",
        "VEGEN ": "VN ",
        "VEG ": "VEI ",
        " PB ": " POSTBOKS ",
    },
    floors=("ETASJE", "ETG"),
    units=("BYGG", "OPPGANG", "LEIL"),
    boxes=("POSTBOKS", "BOKS", "PB"),
    before_name=("V ?/",),
    after_name=("AS", "ASA", "ANS", "DA"),
    care_of_marks=("v ?/",),
    # A street that is named after someone's initials, and units that look like `v/`.
    not_care_of=("c[.]o[.] ?[^ ,]+ (?:gate|vei|veg)", "v ?/ ?[1-9]", "v/w(?: |$)"),
    box_starts=("postboks", "pb[.]?"),
    street_starts=("(?:(?:[øØ]vre|nedre|gamle) )?[^ ,]{2,}(?:gat[ae]n?|ve[ig](?:en)?) [0-9]",),
    endings={"(gata|gaten?)$": "gt", "(ve[ig](en)?|vn)$": "vei"},
)
