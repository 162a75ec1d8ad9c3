"""Size limits for landing, each far above any publisher's real file."""

MIB = 1024**2

DOWNLOAD_BYTES = 32 * 1024 * MIB
EXPANDED_BYTES = 64 * 1024 * MIB
EXPANSION_RATIO = 500
# Below this size a high ratio does no harm.
ANY_RATIO_BYTES = 64 * MIB
ZIP_MEMBERS = 1_000

# Of JSON and CSV alike, so that bronze never refuses a record that landing let in for its length.
RECORD_BYTES = MIB
JSON_DEPTH = 32
JSON_DIGITS = 1_000
