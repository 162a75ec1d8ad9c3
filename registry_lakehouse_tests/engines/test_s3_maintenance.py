from registry_lakehouse.settings import ENV_PREFIX
from registry_lakehouse_tests.support.command import command
from registry_lakehouse_tests.support.contents import files
from registry_lakehouse_tests.support.registers import estonian
from registry_lakehouse_tests.support.s3 import s3_server

ROOT = "s3://lake/upkeep"


def test_retention_and_vacuum_work_on_s3(workshop, tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    chosen = {"VACUUM_AFTER_HOURS": "0", "KEEP_LANDING_MONTHS": "1", "KEEP_BRONZE_MONTHS": "1"}
    for month in (1, 2):
        workshop.land("ee_companies", f"2026-0{month}-04", [estonian(1, nimi=f"N{month}")])
    # Loading on S3 has a test of its own, and the stand-in is slow.
    workshop.run()
    with s3_server("lake") as s3:
        for name in files(workshop.settings.root):
            body = (workshop.settings.root_path / name).read_bytes()
            s3.put_object(Bucket="lake", Key=f"upkeep/{name}", Body=body)

        command(ROOT, "maintain", **{ENV_PREFIX + name: value for name, value in chosen.items()})

        def stored(prefix):
            return s3.list_objects_v2(Bucket="lake", Prefix=f"upkeep/{prefix}")["KeyCount"]

        assert stored("landing/ee_companies/ingest_date=2026-01-04/") == 1
        assert stored("landing/ee_companies/ingest_date=2026-02-04/") == 2
        assert stored("bronze/ee_companies/_snapshot_date=") == 1
        assert stored("silver/company/country_code=") == 2
        query = "SELECT company_name FROM silver.company ORDER BY 1"
        assert command(ROOT, "sql", query, "--format", "csv").stdout == "company_name\nN1\nN2\n"
        assert "Nothing to do" in command(ROOT, "run").stdout
