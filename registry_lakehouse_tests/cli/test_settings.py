import dagster as dg
import pytest

from registry_lakehouse.errors import LakehouseError
from registry_lakehouse.settings import Settings, load_settings

SCHEDULES = [name for name in Settings.model_fields if name.endswith("_schedule")]


@pytest.mark.parametrize(
    ("cron", "is_valid"),
    [
        ("*/15 6-18 * * MON-wed", True),
        ("0 6 L jan,jul *", True),
        ("0 6 * * 1#2", True),
        ("0 0 29 2 *", True),
        ("@daily", True),
        ("0 25 * * *", False),
        ("0 0 30 2 *", False),
        ("0 0 30 2 1", False),
        ("0 6 15W * *", False),
        ("0 6 * * * 0", False),
        ("0 6 * *", False),
        ("at six on every day", False),
    ],
)
def test_a_schedule_is_valid_where_dagster_takes_it(cron, is_valid, monkeypatch):
    def define():
        return dg.ScheduleDefinition(job_name="job", cron_schedule=cron)

    for name in SCHEDULES:
        monkeypatch.setenv(f"REGISTRY_LAKEHOUSE_{name.upper()}", cron)
    if is_valid:
        assert define().cron_schedule == load_settings().fetch_schedule
        return
    with pytest.raises(dg.DagsterInvalidDefinitionError):
        define()
    with pytest.raises(LakehouseError, match="FETCH_SCHEDULE: it must be `off` or five") as refusal:
        load_settings()
    assert str(refusal.value).count("_SCHEDULE") == len(SCHEDULES)
