import numpy as np
import pandas as pd
import pytest

from verimeans.errors import InputError
from verimeans.tables import read_table


@pytest.mark.parametrize(
    ("name", "options", "shape", "dropped"),
    [
        ("milk.csv", {}, (25, 5), 0),
        ("river.csv", {}, (184, 15), 0),
        ("vowels.csv", {}, (5687, 12), 0),
        ("messy/gapminder_tb.csv", {"thousands": ","}, (207, 18), 0),
        ("messy/nasa_gistemp.csv", {"skiprows": 1, "na_values": "***"}, (142, 18), 1),
        ("messy/penguins_raw.csv", {}, (330, 6), 14),
        ("messy/worldbank_life_expectancy.csv", {"encoding": "cp1252"}, (235, 55), 29),
    ],
)
def test_agrees_with_pandas_told_the_format(shared, name, options, shape, dropped):
    path = shared(f"data/{name}")
    table = read_table(path, missing="drop", encoding=options.get("encoding", "utf-8"))
    frame = pd.read_csv(path, **options)[table.names].dropna()
    assert (table.values.shape, table.dropped) == (shape, dropped)
    assert np.array_equal(table.values, frame.to_numpy())
    assert np.array_equal(table.origin.places, frame.index + 2 + options.get("skiprows", 0))


def test_a_gap_is_named(shared):
    with pytest.raises(InputError, match=r"line 3, column 'D-N'.*--missing drop"):
        read_table(shared("data/messy/nasa_gistemp.csv"))
