"""The French words in addresses."""

from registry_lakehouse.address_words import AddressWords

WORDS = AddressWords(
    is_shared=True,
    house_number="before_street",
    street_types=("RUE|AVENUE|AV|BOULEVARD|BD|PLACE|PL|QUAI|ROUTE|CHEMIN|ALL[EÉ]E|COURS|IMPASSE",),
    building_starts=("IMMEUBLE", "TOUR"),
    abbreviations={" BOULEVARD ": " BD ", " FAUBOURG ": " FG ", " BIS ": " B ", " TER ": " T "},
    number_suffixes=("BIS", "TER"),
    floors=("ETAGE",),
    ordinal_endings=("ER", "EME", "E"),
    units=("BAT", "BATIMENT", "BUREAU"),
    boxes=("BP", "CS"),
    before_name=("CHEZ[ .:,]", "S/C[ .:,]"),
    within_name=("SARL", "SAS", "SCI", "MME"),
    care_of_marks=("chez ",),
    titles=("mme", "mlle", "monsieur", "madame"),
    # Hamlets, and a common name for a house.
    not_care_of=("(?:de|lieu[ -]dit) chez", "chez nous"),
    box_starts=("bp",),
    street_starts=("(?:rue|avenue|boulevard|chemin|impasse|route) [^ ,]",),
    optional_words=("bis", "ter", "de", "des", "du", "la", "le", "les"),
    street_kinds=(("bd", "boulevard"), ("fg", "faubourg"), ("st", "sainte", "ste")),
)
