"""Reading and writing declared tables through an engine."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

from pyspark.sql import DataFrame, DataFrameWriter, SparkSession
from pyspark.sql import functions as F
from upath import UPath

from registry_lakehouse.lake import delta
from registry_lakehouse.lake.locks import check_held, interrupt_on_lost_lease
from registry_lakehouse.lake.predicates import matching
from registry_lakehouse.lake.staging import SCRATCH_PREFIX, Staging, remove_folder, staging_folder
from registry_lakehouse.lake.tables import LAYERS, Table
from registry_lakehouse.settings import Settings


def cast_to(table: Table, rows: DataFrame) -> DataFrame:
    """The rows with the table's columns, in its order and types."""
    # pyspark-lint: allow cast: a value that its column cannot hold must fail the write
    return rows.select(*(F.col(c.name).cast(c.type).alias(c.name) for c in table.columns))


class Lake(ABC):
    """Plain Delta tables at `<root>/<layer>/<table>`."""

    # Whether a MERGE that touches every file of a partition beats writing it afresh.
    is_merge_cheap = True

    def __init__(self, spark: SparkSession, settings: Settings) -> None:
        self.spark = spark
        self.settings = settings
        self.root = settings.root_path
        self._ensured: set[Table] = set()

    def uri(self, path: UPath) -> str:
        """How the engine reaches a path under the root, with forward slashes on Windows too."""
        return path.as_posix()

    def sql_name(self, table: Table) -> str:
        return self._by_path(delta.table_path(self.root, table))

    def check_engine(self) -> None:  # noqa: B027
        """Fail before the first write if the engine cannot work on this lake."""

    def needs_engine(self, table: Table) -> bool:
        """Whether only the engine, and not `deltalake`, may write the table."""
        return False

    def ensure(self, table: Table) -> None:
        if table not in self._ensured:
            check_held()
            self._create_or_extend(table)
            self._ensured.add(table)

    def read(self, table: Table) -> DataFrame:
        self.ensure(table)
        return self.read_stored(table)

    def read_stored(self, table: Table) -> DataFrame:
        """Unlike `read`, this neither creates the table nor adds what this release declares."""
        return self.spark.read.format("delta").load(self._location(table))

    def read_as_declared(self, table: Table) -> DataFrame:
        """As `read_stored`, with nulls for the declared columns that only the next write adds."""
        rows = self.read_stored(table)
        stored = set(map(str.lower, rows.columns))
        missing = [column for column in table.columns if column.name.lower() not in stored]
        nulls = {column.name: F.lit(None).cast(column.type) for column in missing}
        return rows.withColumns(nulls) if nulls else rows

    def read_files(self, table: Table, files: Sequence[UPath]) -> DataFrame:
        """Read Parquet files with the table's schema, which spares Spark a job to infer it."""
        # Sail writes no file for no rows.
        if not files:
            return self.empty(table)
        return self.spark.read.schema(table.ddl).parquet(*map(self.uri, files))

    def empty(self, table: Table) -> DataFrame:
        return self.spark.range(0).select(
            *(F.lit(None).cast(column.type).alias(column.name) for column in table.columns)
        )

    def append(self, table: Table, rows: DataFrame) -> None:
        writer = self._writer(table, rows).mode("append")
        with self._while_lock_is_held():
            self._save(table, writer)

    def replace(self, table: Table, rows: DataFrame, where: str | None = None) -> None:
        """Swap the rows that `where` selects, or all, in one commit."""
        writer = self._writer(table, rows).mode("overwrite")
        if where:
            writer = writer.option("replaceWhere", where)
        with self._while_lock_is_held():
            self._save(table, writer)

    def execute(self, statement: str) -> None:
        """Run a statement that changes a table."""
        with self._while_lock_is_held():
            self.spark.sql(statement)

    def looking_up(self) -> AbstractContextManager[None]:
        """A hint that the queries within keep only a few rows of what they read."""
        return nullcontext()

    def merge(self, table: Table, source: DataFrame, clauses: str) -> None:
        """Run a MERGE. `clauses` starts at ON, and calls the two sides `target` and `source`."""
        self.ensure(table)
        view = f"merge_source_{uuid.uuid4().hex}"
        source.createOrReplaceTempView(view)
        try:
            statement = f"MERGE INTO {self.sql_name(table)} AS target USING {view} AS source"
            self.execute(f"{statement} {clauses}")
        finally:
            self.spark.catalog.dropTempView(view)

    def commit_files(
        self, table: Table, parts: Sequence[tuple[UPath, int]], partition: Mapping[str, str]
    ) -> None:
        """Make staged Parquet files, each with its row count, the content of one partition."""
        if not self.needs_engine(table):
            delta.commit_files(self.root, table, parts, partition)
        elif parts or not self.read(table).where(matching(**partition)).isEmpty():
            rows = self.read_files(table.without(partition), [part for part, _ in parts])
            labels = {column: F.lit(value) for column, value in partition.items()}
            self.replace(table, rows.withColumns(labels), matching(**partition))

    def stored_tables(self) -> list[str]:
        """The tables that exist, as `layer.name`."""
        self.root.fs.invalidate_cache()
        logs = (log for layer in LAYERS for log in (self.root / layer).glob("*/_delta_log"))
        tables = (log.parent for log in logs if not log.parent.name.startswith(SCRATCH_PREFIX))
        return sorted(f"{table.parent.name}.{table.name}" for table in tables)

    @abstractmethod
    def resolve_names(self, query: str) -> str:
        """The query as the engine must get it to find stored tables by `layer.name`."""

    @contextmanager
    def staging(self) -> Iterator[Staging]:
        with staging_folder(self.root) as folder:
            yield Staging(self.spark, folder, self.uri)

    @contextmanager
    def scratch(self, table: Table) -> Iterator[Table]:
        """A temporary, empty table with the same declaration."""
        # Engines cache a table by its path, so a name is never used twice.
        scratch = replace(table, name=f"{SCRATCH_PREFIX}{uuid.uuid4().hex}")
        try:
            yield scratch
        finally:
            self.drop(scratch)

    def drop(self, table: Table) -> None:
        check_held()
        remove_folder(delta.table_path(self.root, table))
        self._ensured.discard(table)

    def _while_lock_is_held(self) -> AbstractContextManager[None]:
        return interrupt_on_lost_lease(self.spark.interruptAll)

    def _location(self, table: Table) -> str:
        return self.uri(delta.table_path(self.root, table))

    def _by_path(self, path: UPath) -> str:
        return f"delta.`{self.uri(path).replace('`', '``')}`"

    def _create_or_extend(self, table: Table) -> None:
        delta.ensure_table(self.root, table)

    def _save(self, table: Table, writer: DataFrameWriter) -> None:
        writer.save(self._location(table))

    def _writer(self, table: Table, rows: DataFrame) -> DataFrameWriter:
        self.ensure(table)
        return cast_to(table, rows).write.format("delta")
