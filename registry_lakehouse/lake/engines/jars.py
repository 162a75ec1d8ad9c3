"""The jars that local Spark needs, fetched once by Spark's own Maven resolver."""

import logging
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pyspark
from filelock import FileLock

from registry_lakehouse.errors import LakehouseError

log = logging.getLogger(__name__)

# Large, and Spark brings its own.
_EXCLUDED = "org.apache.hadoop:hadoop-client-runtime,org.apache.parquet:parquet-hadoop"


def spark_home() -> Path:
    return Path(os.environ.get("SPARK_HOME") or Path(pyspark.__file__).parent)


def delta_package() -> str:
    spark_minor = ".".join(pyspark.__version__.split(".")[:2])
    return f"io.delta:delta-spark_{spark_minor}_2.13:{version('delta-spark')}"


def s3_package() -> str:
    hadoop = next((spark_home() / "jars").glob("hadoop-client-api-*.jar"))
    return f"org.apache.hadoop:hadoop-aws:{hadoop.stem.rpartition('-')[2]}"


def class_path(*, s3: bool) -> str:
    """The cached jars, which `spark.jars.packages` would resolve and copy at every start."""
    _check_java()
    packages = [delta_package(), s3_package()] if s3 else [delta_package()]
    # Spark's own come first, since Delta asks for older versions of some.
    folders = [spark_home() / "jars", *map(_cached_jars, packages)]
    return os.pathsep.join(str(folder / "*") for folder in folders)


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home) / "bin") if home else None):
        where = f"JAVA_HOME ({home})" if home else "PATH"
        raise LakehouseError(
            f"The spark engine needs Java 17 or 21, and {where} holds no `java`. Install one, "
            "or unset REGISTRY_LAKEHOUSE_ENGINE to use the embedded engine."
        )


def _cached_jars(package: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "registry-lakehouse" / "jars" / package.replace(":", "_")
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                _fetch(package, folder)
    return folder


def _fetch(package: str, folder: Path) -> None:
    log.warning("fetching %s from Maven, once", package)
    work, output = Path(f"{folder}.unfinished"), Path(f"{folder}.log")
    work.mkdir(exist_ok=True)
    (work / "nothing.py").touch()
    command: list[str | Path] = [
        spark_home() / "bin" / ("spark-submit.cmd" if os.name == "nt" else "spark-submit"),
        *("--master", "local", "--packages", package, "--exclude-packages", _EXCLUDED),
        *("--conf", f"spark.jars.ivy={work}", work / "nothing.py"),
    ]
    environment = os.environ | {"SPARK_HOME": str(spark_home()), "PYSPARK_PYTHON": sys.executable}
    with output.open("wb") as file:
        done = subprocess.run(command, env=environment, stdout=file, stderr=file, check=False)
    if done.returncode:
        if b"UnsupportedClassVersionError" in output.read_bytes():
            raise LakehouseError("This Java is too old for Spark. Set JAVA_HOME to Java 17 or 21.")
        raise LakehouseError(
            f"Could not fetch {package} from Maven; see {output}. Check the network, or set "
            "DEFAULT_ARTIFACT_REPOSITORY to a mirror."
        )
    (work / "jars").rename(folder)
    shutil.rmtree(work)


if __name__ == "__main__":
    try:
        class_path(s3="--s3" in sys.argv)
    except LakehouseError as error:
        sys.exit(f"Error: {error}")
