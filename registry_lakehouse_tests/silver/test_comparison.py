import pytest

from registry_lakehouse.silver import comparison


@pytest.mark.parametrize("most_cells", [10**6, 200], ids=["whole", "in slices"])
def test_units_and_values_are_counted_on_both_sides(spark, monkeypatch, most_cells):
    monkeypatch.setattr(comparison, "MOST_CELLS", most_cells)
    names = {n: None if n < 20 else "Other" if n < 25 else "FIRM" for n in range(10, 105)}
    old, new = (
        spark.createDataFrame(
            [(str(n), name) for n, name in rows.items()], "id string, name string"
        )
        for rows in (dict.fromkeys(range(100), "Firm"), names)
    )
    assert comparison.compare(old, new, "id", ["name"]) == {
        None: {"old": 100, "new": 95, "left": 10}
        | {"old.name": 100, "new.name": 85, "both.name": 80, "changed.name": 5}
    }
