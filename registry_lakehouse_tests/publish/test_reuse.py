"""Publishing reads only the months that changed, and gives the bytes of a fresh build."""

import datetime as dt
import logging

import pytest

from registry_lakehouse.operations.recovery import writing
from registry_lakehouse.pipeline.publish import site
from registry_lakehouse.publish.target import Target
from registry_lakehouse_tests.publish.gold import add_month, release_files, town


def add(settings, country, date, companies):
    period = {"period_start": dt.date(2025, 1, 1), "period_end": dt.date.fromisoformat(date)}
    add_month(
        settings,
        country,
        date,
        map_by_town=[town(f"{country}-1", "Town", 53.3, -6.3, companies)],
        dim_company=[{"status": "active", "geo_precision": "town"}] * companies,
        company_change_counts=[{"change": "appeared", "events": companies, **period}],
    )


@pytest.fixture
def publish(caplog):
    def months_read(settings):
        caplog.clear()
        with caplog.at_level(logging.INFO, "registry_lakehouse"), writing(settings) as session:
            release = site(session).details["release"]
        read = sorted(message.removeprefix("publishing ") for message in caplog.messages)
        assert Target(settings).content(release) == release_files(settings, is_synthetic=False)
        return read

    return months_read


def test_only_a_new_month_is_read(settings, publish):
    add(settings, "IE", "2026-01-03", 901)
    add(settings, "IE", "2026-02-03", 951)
    add(settings, "EE", "2026-02-04", 412)
    assert publish(settings) == ["EE/2026-02", "IE/2026-01", "IE/2026-02"]

    add(settings, "IE", "2026-03-03", 1003)
    assert publish(settings) == ["IE/2026-03"]


def test_nothing_is_reused_from_a_damaged_release_or_other_settings(settings, publish):
    add(settings, "EE", "2026-02-04", 412)
    publish(settings)
    assert publish(settings) == []

    target = Target(settings)
    (target.path / target.release() / "EE/2026-02/towns.json").write_text("{}")
    assert publish(settings) == ["EE/2026-02"]
    assert publish(settings.model_copy(update={"site_rounding": 10})) == ["EE/2026-02"]
