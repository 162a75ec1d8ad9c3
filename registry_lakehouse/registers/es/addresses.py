"""The Spanish words in addresses."""

from registry_lakehouse.address_words import AddressWords

WORDS = AddressWords(
    is_shared=True,
    house_number="after_street",
    building_starts=("EDIFICIO",),
    abbreviations={" CALLE ": " CL ", " AVENIDA ": " AV ", " AVDA ": " AV "},
    rewrites={",C/": ",CL "},
    units=("PISO",),
    boxes=("APARTADO",),
    after_name=("SA", "SL"),
    optional_words=("de", "del", "la"),
    street_kinds=(
        ("av", "avda", "avenida"),
        ("bo", "barrio"),
        ("cl", "calle"),
        ("cm", "camino"),
        ("cr", "carretera", "ctra"),
        ("pg", "poligono"),
        ("pl", "plaza", "pz"),
        ("ps", "paseo"),
        ("tr", "travesia"),
        ("ur", "urbanizacion"),
    ),
)
