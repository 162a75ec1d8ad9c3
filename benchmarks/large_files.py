"""The files that strain landing: two JSON arrays and France's zipped CSV."""

import datetime as dt
import json
import math
import sys
import zipfile
import zlib
from pathlib import Path

from registry_lakehouse.contracts import load_contracts
from registry_lakehouse.synthetic.writers import ReleaseSpec, populations, synthetic_modules

_FRENCH_CSV_BYTES = 10**10
_ESTONIAN_JSON_BYTES = 46 * 10**8
# The generator leaves out what makes a real record about 12 kB: lists of past facts.
_ESTONIAN_PAST = [{"kirje_id": n, "sisu": f"Kanne {n}", "algus_kpv": None} for n in range(75)]
_BLOCK_SCALE = 0.001


def write(folder: Path, scale: float) -> None:
    _generate(folder, "no_entities", scale)
    path = _generate(folder, "fr_establishments", _BLOCK_SCALE)
    with zipfile.ZipFile(path) as archive:
        (name,) = archive.namelist()
        header, block = archive.read(name).split(b"\n", 1)
    times = math.ceil(_FRENCH_CSV_BYTES * scale / len(block))
    write_repeating_zip(path, name, header + b"\n", block, times)
    _write_estonian(folder, scale)


def _write_estonian(folder: Path, scale: float) -> None:
    path = _generate(folder, "ee_activities", _BLOCK_SCALE)
    with zipfile.ZipFile(path) as archive:
        (name,) = archive.namelist()
        records = json.loads(archive.read(name))
    for record in records:
        record["yldandmed"]["kanded"] = _ESTONIAN_PAST
    block = json.dumps(records, indent=4).strip("[]").encode()
    times = math.ceil(_ESTONIAN_JSON_BYTES * scale / len(block))
    write_repeating_zip(path, name, b"[" + block, b"," + block, times - 1, footer=b"]")


def write_repeating_zip(
    path: Path, name: str, header: bytes, block: bytes, times: int, footer: bytes = b""
) -> None:
    """Compresses the block once: after a full flush, Deflate's output can be repeated."""
    deflate = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    packed_header = deflate.compress(header) + deflate.flush(zlib.Z_FULL_FLUSH)
    packed_block = deflate.compress(block) + deflate.flush(zlib.Z_FULL_FLUSH)
    checksum = zlib.crc32(header)
    info = zipfile.ZipInfo(name)
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open(info, "w", force_zip64=True) as member:
            member.write(packed_header)
            for _ in range(times):
                member.write(packed_block)
                checksum = zlib.crc32(block, checksum)
            member.write(deflate.compress(footer) + deflate.flush())
        # What was stored as it came is now declared to be compressed.
        info.compress_type, info.CRC = zipfile.ZIP_DEFLATED, zlib.crc32(footer, checksum)
        info.file_size = len(header) + len(block) * times + len(footer)
    with path.open("r+b") as file:
        file.write(info.FileHeader(zip64=True))


def _generate(folder: Path, source: str, scale: float) -> Path:
    month = dt.datetime.now(dt.UTC).date().replace(day=1)
    target = folder / source / month.isoformat()
    target.mkdir(parents=True)
    contract = load_contracts()[source]
    country = str(contract.country)
    population = populations(scale, 1, month)[country]
    spec = ReleaseSpec(target, month, contract.layout, population, parquet=False)
    (path,) = synthetic_modules()[country].WRITERS[source](spec)
    return path


if __name__ == "__main__":
    write(Path(sys.argv[2]), float(sys.argv[1]))
