"""Each refusal's advice is followed here, by running the code in its message."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from course_lib import data

N = np.arange(60)
Y = N % 3 // 2
DAYS = pd.Series(pd.date_range("2021-01-01", periods=60, freq="5D"))
JULIAN = 2459215.5 + 5 * N  # the astronomers' count of days


def follow(X, y=Y, choice=0):
    """Take each error's first piece of advice (or its `choice`th) until from_arrays accepts."""
    names, options = {"X": X, "y": y, "pd": pd, "np": np}, {}
    for followed in range(4):
        try:
            dataset = data.from_arrays(names["X"], names["y"], **options)
        except ValueError as error:
            advice = re.findall("`(.+?)`", str(error))[0 if followed else choice]
            if re.fullmatch(r'\w+="\w+"', advice):
                options |= eval(f"dict({advice})")
            else:
                exec(advice, names)
        else:
            assert followed, "nothing was refused"
            return dataset, names["X"]
    pytest.fail("the advice goes round in circles")


def table(column):
    return pd.DataFrame({"n": N, "it's {}": column})


def with_cell(values, cell):
    return [cell if row == 7 else value for row, value in enumerate(values)]


def size(dataset):
    return len(dataset.train) + len(dataset.val) + len(dataset.test)


@pytest.mark.parametrize("form", [lambda t: t, lambda t: t.to_numpy()], ids=["frame", "array"])
@pytest.mark.parametrize(
    "column, choice, expected",
    [
        ([f"{n * 100:,}" for n in N], 0, N * 100),
        ([f"{n * 20:,}" for n in N], 0, N * 20),
        ([f"{n * 1e5 + 0.5:,}" for n in N], 0, N * 1e5 + 0.5),
        ([f"{n + 1},125" for n in N], 1, N + 1.125),
        ([f"{n + 1},00,000" for n in N], 0, (N + 1) * 1e5),
        ([f"{n}.000" if n % 2 else f"{n},5" for n in N], 0, np.where(N % 2, N * 1000, N + 0.5)),
        ([f"{n},5" for n in N], 0, N + 0.5),
        ([f"{n + 1}.000,5" for n in N], 0, N * 1000 + 1000.5),
        ([f"{n}\u202f000,25 €" for n in N], 0, N * 1000 + 0.25),
        ([f"${n % 4}" for n in N], 0, N % 4),
        ([f"-${n * 100:,}.50" for n in N], 0, -N * 100 - 0.5),
        ([f"{n}%" for n in N], 0, N),
        ([f"−{n} kg" for n in N], 0, -N),
        (DAYS, 0, JULIAN),
        (DAYS.dt.date, 0, JULIAN),
        (DAYS.dt.strftime("%Y-%m-%dT12:00"), 0, JULIAN + 0.5),
        (DAYS.dt.strftime("%d/%m/%Y"), 0, JULIAN),
        (DAYS.dt.strftime("%m/%d/%y"), 0, JULIAN),
        (DAYS.dt.strftime("%d.%m.%Y"), 0, JULIAN),
        (DAYS.dt.strftime("%b %d, %Y"), 0, JULIAN),
        ([f"{n % 9 + 1}/1/2021" for n in N], 0, JULIAN[0] + N % 9),
        ([f"1/{n % 9 + 1}/2021" for n in N], 1, JULIAN[0] + N % 9),
        (DAYS - DAYS[0], 0, N * 5 * 86400),
        (["2021-01-03", "25/01/2021", "Feb 1, 2021"] * 20, 0, JULIAN[0] + np.tile([2, 24, 31], 20)),
        (["2021-01-03", "01/02/2021"] * 30, 0, JULIAN[0] + np.tile([2, 31], 30)),
        (["2021-01-03", "01/02/2021"] * 30, 1, JULIAN[0] + np.tile([2, 1], 30)),
        (["21-01-03", "21-02-01"] * 30, 1, JULIAN[0] + np.tile([2, 31], 30)),
        (["2.354 €", "684 €", "1.250 €"] * 20, 0, [2.354, 684, 1.25] * 20),
        (["2.354 €", "684 €", "1.250 €"] * 20, 1, [2354, 684, 1250] * 20),
        (["2.354", "1,250"] * 30, 1, [2354, 1.25] * 30),
        (["1.002.354", "1.250"] * 30, 0, [1002354, 1250] * 30),
        (["1,5", "2.25"] * 30, 0, [1.5, 2.25] * 30),
        (["($2,145.13)", "$(7.00)", "$3.50"] * 20, 0, [-2145.13, -7, 3.5] * 20),
        (["600 g", "19 kg", "5mg"] * 20, 0, [600, 19000, 0.005] * 20),
        (["2 m", "1,5 km", "30 mm"] * 20, 0, [2, 1500, 0.03] * 20),
        (["$11K", "$1.5M", "$900"] * 20, 0, [11e3, 1.5e6, 900] * 20),
        (["$11K", "500"] * 30, 0, [11e3, 500] * 30),
        (["$5/hr", "$7/hr"] * 30, 0, [5, 7] * 30),
        (["5 miles per hour", "7 miles per hour"] * 30, 0, [5, 7] * 30),
        (["1 year", "2 years"] * 30, 0, [1, 2] * 30),
        ([f"00:{n % 15 + 10}:00" for n in N], 0, (N % 15 + 10) * 60),
        ([f"{n * 3}:00:01.5" for n in N], 0, N * 3 * 3600 + 1.5),
        ([f"{n} days 01:00:00" for n in N], 0, N * 86400 + 3600),
        ([f"{n * 2}:05" for n in N], 0, N * 120 + 5),
        (["12:30 AM", "1:05 pm", "11:00:30PM"] * 20, 0, [1800, 47100, 82830] * 20),
        (["1h 30m", "45m", "5m", "2 hours 3 sec"] * 15, 0, [5400, 2700, 300, 7203] * 15),
    ],
)
def test_dates_and_amounts_become_the_numbers_that_they_stand_for(column, choice, expected, form):
    dataset, X = follow(form(table(column)), choice=choice)
    assert_allclose(dataset.prepare(X), np.column_stack([N, expected]), rtol=1e-12)


@pytest.mark.parametrize(
    "values, message",
    [
        (["25/01/2020", "01/25/2020"], "ambiguous"),
        (["2020-01-03", "2020-01-04", "2020"], "but also '2020'"),
        (["5%", "6%", "0.5"], "units or signs"),
        (["$35", "¥3400"], "units or signs"),
        (["$35", "40 €"], "units or signs"),
        (["$5/hr", "$900/month"], "units or signs"),
        (["5 lb", "3 kg"], "units or signs"),
        (["5'11\"", "6 ft 1 in"], "units or signs"),
        (["59:30", "1:02:03"], "units or signs"),
        (["1,5 €", "2.25 €", "1,250 €"], "units or signs"),
        (["1.000,5", "2,5", 684.0], "units or signs"),
        (["3A", "3B", "4C"], "units or signs"),
    ],
)
def test_no_code_is_offered_to_read_what_only_the_owner_can(values, message):
    X = table(values * (60 // len(values)))
    with pytest.raises(ValueError, match=message):
        data.from_arrays(X, Y)
    assert follow(X.copy())[0].features == 1 + len(values)
    assert follow(X, choice=1)[0].feature_names == ("n",)


@pytest.mark.parametrize("values", [["01/02/2020"], ["25.01.2020", "01/02/2020"], ["1/25/55"]])
def test_an_ambiguous_date_is_called_so(values):
    with pytest.raises(ValueError, match="is ambiguous"):
        data.from_arrays(table(values * (60 // len(values))), Y)


@pytest.mark.parametrize(
    "values", ["<18,18-24,65+", "18 to 24,25 to 34", "1st,2nd,3rd", "<=50K,>50K", "A1,B2"]
)
def test_bands_ranks_and_codes_are_categories(values):
    values = values.split(",")
    assert data.from_arrays(table(values * (60 // len(values))), Y).features == 1 + len(values)


@pytest.mark.parametrize(
    "column",
    [
        [f"${n * 100:,}.01" for n in N],
        DAYS,
        with_cell(N * 2.0, np.inf),
        with_cell(N * 2, "oops"),
        with_cell(["male", "female"] * 30, "Male"),
        [f"C-{n:04}" for n in N],
    ],
)
def test_new_rows_are_sent_through_the_repair_that_the_table_had(column):
    with pytest.raises(ValueError) as refusal:
        data.from_arrays(table(column), Y)
    repair = re.search("`(.+?)`", str(refusal.value))[1]
    scaler, (dataset, X) = data.Standardize(), follow(table(column))
    dataset = dataset.preprocessed(scaler)
    for prepare in dataset.prepare, scaler.transform:
        names = {"new_rows": table(column)[5:9].copy(), "pd": pd, "np": np}
        with pytest.raises(ValueError, match="^in the new rows.*training table had") as refusal:
            prepare(names["new_rows"])
        assert not re.search(r"\bX\b", str(refusal.value))
        printed = re.findall("`(.+?)`", str(refusal.value))
        exec(printed[0] if printed else re.sub(r"\bX\b", "new_rows", repair), names)
        assert_allclose(prepare(names["new_rows"]), dataset.prepare(X[5:9]))


@pytest.mark.parametrize("cell", [None, "", "?", "n/a", "-", "12..5", "oops", np.inf, "inf"])
def test_one_bad_cell_among_numbers_is_filled(cell):
    dataset, X = follow(table(with_cell(N * 2, cell)))
    median = np.median([row[1] for row in dataset.train.X if row[0] != 7])
    assert_allclose(dataset.prepare(X)[:, 1], with_cell(N * 2, median))


def test_a_gap_among_amounts_costs_no_other_cell():
    dataset, X = follow(table(with_cell([f"${n * 100:,}" for n in N], "?")))
    assert_allclose(np.delete(dataset.prepare(X)[:, 1], 7), np.delete(N * 100, 7))


def test_rows_with_a_gap_can_be_left_out():
    dataset, _ = follow(table(with_cell(N, None)), choice=1)
    assert size(dataset) == 59 and 7 not in dataset.train.X


@pytest.mark.parametrize(
    "column",
    [
        [f"C-{n:04}" for n in N],
        [f"arrived {n} minutes late, and said so" for n in N],
        [None] * 60,
        Y,
        np.array(["stayed", "left"])[Y],
        with_cell(5.0 - Y, None),
    ],
)
def test_identifiers_free_text_and_copies_of_the_labels_are_dropped(column):
    assert follow(table(column))[0].feature_names == ("n",)


@pytest.mark.parametrize(
    "values, choice, categories",
    [
        (["male", "male", "Male ", "female"], 0, ["female", "male"]),
        (["AA", "Aa", "aa", "aa"], 1, ["AA", "Aa", "aa"]),
        (["0", "1", "2", "3+"], 0, ["0", "1", "2", "3+"]),
    ],
)
def test_doubtful_categories_are_settled(values, choice, categories):
    dataset, _ = follow(table(values * 15), choice=choice)
    assert [name.split("=")[1] for name in dataset.feature_names[1:]] == categories


def test_the_label_column_is_found_under_a_number_and_in_an_array():
    t = pd.DataFrame({0: N, 1: Y})
    for X, y in (t, t[1]), (t.to_numpy(), Y), (t[:12], t[1][:12]):
        assert follow(X, y)[0].features == 1
    assert data.from_arrays(t[[0]], pd.DataFrame(Y)[0]).features == 1  # only the name is shared


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.DataFrame, pd.Categorical])
@pytest.mark.parametrize(
    "labels, choice, counts",
    [
        (["Y", "y", "N", "n", "Y", "Y"], 0, [20, 40]),
        (["Y", "y", "N", "n", "Y", "Y"], 1, [10, 10, 10, 30]),
        (["Yes", "Y", "no", "no ", "No.", "no"], 0, [20, 40]),
        (["01", "1", "2"], 0, [20, 40]),
        (["01", "1", "2"], 1, [20, 20, 20]),
        *[(["cat", "dog", blank], 0, [20, 20]) for blank in ("?", "N/A", "NA", "-", " ", None)],
        (["cat"] * 29 + ["dog"] * 30 + ["Total"], 0, [29, 30]),
        (["0", "1", "unknown"], 0, [20, 20]),
    ],
)
def test_doubtful_labels_are_settled(labels, choice, counts, form):
    dataset, _ = follow(N, form(labels * (60 // len(labels))), choice)
    found = np.concatenate([dataset.train.y, dataset.val.y, dataset.test.y])
    assert sorted(np.bincount(found)) == counts


@pytest.mark.parametrize("labels", ["+ -", "mild none", "K Na", " ".join("abcdefghijABCDEFGHIJ")])
def test_real_classes_are_not_taken_for_slips(labels):
    labels = labels.split()
    assert data.from_arrays(N, labels * (60 // len(labels))).classes == tuple(sorted(labels))


@pytest.mark.parametrize(
    "X_rows, y_rows",
    [(N[:-1], N[1:]), (np.delete(N, 3), np.delete(N, 40)), (N, N[::-1]), (N, N[5:])],
)
def test_rows_and_labels_are_paired_by_index(X_rows, y_rows):
    dataset, _ = follow(table(N).iloc[X_rows], pd.Series(Y).iloc[y_rows])
    assert_array_equal(dataset.train.y, Y[dataset.train.X[:, 0].astype(int)])


@pytest.mark.parametrize("separator", ";\t|")
def test_a_file_with_another_separator_is_read_again(separator):
    text = table(N * 2).to_csv(sep=separator, index=False)
    with pytest.raises(ValueError) as refusal:
        data.from_arrays(pd.read_csv(io.StringIO(text)), Y)
    option = eval(f"dict({re.search('`(.+)`', str(refusal.value))[1]})")
    assert data.from_arrays(pd.read_csv(io.StringIO(text), **option), Y).features == 2


def test_a_photo_of_another_size_and_mode_is_converted():
    dataset = data.from_arrays(np.full((60, 6, 8, 3), 255, np.uint8), Y)
    names = {"picture": Image.new("RGBA", (40, 30), "red")}
    with pytest.raises(ValueError) as refusal:
        dataset.prepare(names["picture"])
    exec(re.search("`(.+)`", str(refusal.value))[1], names)
    assert_array_equal(dataset.prepare(names["picture"]), [[255, 0, 0] * 48])
