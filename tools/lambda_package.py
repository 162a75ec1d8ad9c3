"""Build the Lambdas' package: python -m tools.lambda_package FOLDER [COUNTRY_PACKAGE ...]"""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

PYTHON_VERSION = "3.12"
# Lambda's limit on an unzipped package. The lower one on a zip holds only without S3.
LIMIT_BYTES = 250 * 1024**2

_CHECKOUT = Path(__file__).parent.parent


def build(folder: Path, country_packages: Sequence[Path] = ()) -> int:
    """Build for Lambda's platform, and return the size in bytes."""
    if any(folder.glob("*")):
        if not any(folder.glob("registry_lakehouse-*.dist-info")):
            sys.exit(f"{folder} holds something other than an earlier package. Name a new folder.")
        shutil.rmtree(folder)
    install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable]
    install += ["--target", str(folder.resolve()), "--python-version", PYTHON_VERSION]
    install += ["--python-platform", "x86_64-manylinux_2_28", "--constraint", "constraints.txt"]
    countries = [str(package.resolve()) for package in country_packages]
    for what in (
        ["--no-deps", "--reinstall", ".", *countries],
        ["--only-binary", ":all:", "--requirement", "requirements/lambda.txt"],
    ):
        subprocess.run([*install, *what], cwd=_CHECKOUT, check=True)
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


if __name__ == "__main__":
    size = build(Path(sys.argv[1]), [Path(package) for package in sys.argv[2:]])
    print(f"{sys.argv[1]}: {size / 1024**2:.0f} of the {LIMIT_BYTES // 1024**2} MiB allowed.")
    sys.exit(size > LIMIT_BYTES)
