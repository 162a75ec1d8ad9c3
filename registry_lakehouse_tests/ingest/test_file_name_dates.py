import datetime as dt

import pytest

from registry_lakehouse.ingest.file_name_dates import dates_in

NAMES = {
    "BasicCompanyData-2025-05-01-part1_7.zip": ["2025-05-01"],
    "enheter_2025-05-01T04-25-11.json.gz": ["2025-05-01"],
    "companies 2025_05_01 (2).csv": ["2025-05-01"],
    "20250501-0800-companies.csv": ["2025-05-01"],
    "StockUniteLegale20250501.zip": ["2025-05-01"],
    "export_20250501042511.csv": ["2025-05-01"],
    "register-24.05.2025.csv": ["2025-05-24"],
    "register_01052025.csv": ["2025-05-01", "2025-01-05"],
    "2025-05-StockEtablissement_utf8.zip": ["2025-05"],
    "companies_202505.csv": ["2025-05"],
    "companies-2025-05-2.csv": ["2025-05"],
    "Companies September 2025.csv": ["2025-09"],
    "ee-dec2025.csv": ["2025-12"],
    "ee-2020-05-01-copied-20250501.csv": ["2020-05-01", "2025-05-01"],
    "0c4b4747-2019-4012-2011-202005011234.csv": [],
    "20200501-026f-479a-9966-6568a88957f5.csv": [],
    "ab20200501cdef0123456789.csv": [],
    "companies-part2010_12.csv": [],
    "resource_id_202011.csv": [],
    "export-1202005011.csv": [],
    "export-20251341.csv": [],
    "export-20891201.csv": [],
    "navarra-2015-2024.csv": [],
    "grammar-2020.csv": [],
    "cities500.zip": [],
}


@pytest.mark.parametrize(("name", "dates"), NAMES.items())
def test_a_name_gives_its_dates_and_no_other_digits(name, dates):
    assert list(map(str, dates_in(name, dt.date(2026, 3, 5)))) == dates
