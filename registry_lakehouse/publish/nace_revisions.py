"""Which NACE divisions can be added up across Rev. 2 and Rev. 2.1."""

# No class moved into or out of these, in whole or in part. Fishing is here too: only fringes of
# two classes moved, and its own four kept their meaning.
UNCHANGED_DIVISIONS = (
    "02", "03", "05", "06", "07", "08", "09", "12", "14", "17", "19", "21", "24", "36", "37", "39",
    "50", "51", "58", "59", "62", "64", "65", "66", "69", "71", "72", "75", "78", "92", "94", "97",
    "98", "99",
)  # fmt: skip
