from itertools import product

import pytest

from registry_lakehouse.publish.disclosure import Disclosure, quotient, ratio

FIVE = Disclosure(5)


def test_unknown_zero_withheld_and_rounded_are_four_different_things():
    exact = [None, 0, 1, 4, 5, 7, 8, 12, 13]
    assert [*map(FIVE.count, exact)] == [None, 0, "<5", "<5", 5, 5, 10, 10, 15]


def test_a_step_of_one_publishes_exact_counts():
    assert [*map(Disclosure(1).count, range(4))] == [0, 1, 2, 3]


def test_nothing_is_said_of_the_members_of_a_withheld_group():
    assert [FIVE.part(part, 3) for part in (0, 3, None)] == ["<5", "<5", None]
    assert FIVE.part(0, 5) == 0


def test_a_ratio_of_a_withheld_or_unknown_count_is_no_number():
    assert [ratio(5, 20), ratio(0, 20), ratio(None, 20), ratio(0, 0)] == [0.25, 0, None, None]
    assert {ratio("<5", 20), ratio(5, "<5"), quotient("<5", 50, 100, 1000)} == {"withheld"}


def test_a_share_needs_a_base_that_rounding_cannot_decide():
    shares = [FIVE.share(part, whole) for part, whole in [(5, 10), (0, 45), (35, 50), (55, 50)]]
    assert shares == ["too few", "too few", 0.7, 1]
    assert [FIVE.share("<5", 10), FIVE.share(None, 10)] == ["withheld", None]
    assert Disclosure(1).share(7, 10) == 0.7


def test_a_band_only_widens_and_needs_enough_units():
    assert FIVE.band(14, 16, units=5) == (10, 20)
    assert FIVE.band(14, None, units=5) == (10, None)
    assert FIVE.band(700, 700, units=4) == ("withheld", "withheld")


# Each range ends where a rounded figure does, or its end would itself give a count away.
@pytest.mark.parametrize(("parts", "values"), [(2, range(23)), (3, range(13)), (7, range(1, 5))])
def test_a_reader_who_knows_the_method_cannot_work_out_a_withheld_part(parts, values):
    candidates = {}
    for exact in product(values, repeat=parts):
        rows = [{"name": str(place), "n": count} for place, count in enumerate(exact)]
        published = tuple(row["n"] for row in FIVE.breakdown(rows, "name", ["n"]))
        candidates.setdefault(published, []).append(exact)
    for (total, *shown), possible in candidates.items():
        assert total == "<5" or all(abs(total - sum(exact)) < 5 for exact in possible)
        for place, figure in enumerate(shown):
            assert figure != "<5" or len({exact[place] for exact in possible}) > 1, possible


def test_the_zeros_beside_a_withheld_total_are_withheld_too():
    rows = [{"name": name, "live": 100, "failed": int(name < "E")} for name in "ABCDE"]
    published = FIVE.breakdown(rows, "name", ["live", "failed"])
    assert [row["failed"] for row in published] == ["<5"] * 6
