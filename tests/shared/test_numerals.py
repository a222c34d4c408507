import pytest

from tracejury.numerals import dollars, number, percent


@pytest.mark.parametrize(
    ("value", "digits", "shown"),
    [
        (2.7e-05, 3, "0.000027"),
        (-0.12345, 3, "-0.123"),
        (0.3 - (0.1 + 0.2), 3, "0"),
        (99.96, 3, "100"),
        (1234567.8, 6, "1,234,568"),
        (1234.5, 6, "1,234.5"),
    ],
)
def test_a_number_has_no_exponent(value, digits, shown):
    assert number(value, digits) == shown


def test_a_small_cost_does_not_read_as_nothing():
    assert [dollars(each) for each in (2.7e-05, 0, 0.0123)] == ["$0.000027", "$0.0000", "$0.0123"]


def test_rounding_does_not_hide_a_failure():
    assert [percent(each) for each in (0.9999, 1, 0.0001, 0)] == ["99.9%", "100.0%", "0.1%", "0.0%"]
