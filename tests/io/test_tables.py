import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuromorph import NeuromorphError, read_table
from neuromorph.io.factors import read_factors
from neuromorph.io.tables import write_csv

IDS = ["007", "1e5", "NA", "864691134918210058"]
SCALES = [0.5, 1.25, 2.0, 0.001]


def lines(header, separator, decimal=".", pattern="{}{}{}"):
    rows = (
        pattern.format(i, separator, str(s).replace(".", decimal))
        for i, s in zip(IDS, SCALES, strict=True)
    )
    return "\n".join([header, *rows]) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        lines("id,scale", ","),
        lines("id\tscale", "\t"),
        "\ufeff" + lines("ID;Scale", ";", ",").replace("\n", "\r\n"),
        lines('"","scale"', ",", pattern='"{}"{}{}'),
        lines('"";"scale"', ";", ",", '"{}"{}{}'),
        lines('"scale"', " ", pattern='"{}"{}{}'),
        lines("id,scale", ",", ",", '{}{}"{}"'),
        "Neurons of 2024;\n;\n" + lines("id;scale", ";", ",").replace("\n", "\n;\n"),
        "sep=;\n" + lines(" id ; scale ;", ";", ",", "{} {} {};"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    table = read_table(tmp_path / "t.csv", ["scale"])
    assert table.ids == IDS and list(table.numbers["scale"]) == SCALES


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["A title"],
        [],
        ["Id", "Scale", "Área"],
        *zip([*IDS, 12], [*SCALES, 3], "abcde", strict=True),
    ):
        book.active.append(row)
    book.save(tmp_path / "t.XLSX")
    table = read_table(tmp_path / "t.XLSX", ["scale"])
    assert table.ids == [*IDS, "12"] and list(table.numbers["scale"]) == [*SCALES, 3]
    assert table.text == {"área": list("abcde")}


def workbook(path, cells, merged=()):
    book = openpyxl.Workbook()
    for row in (["A title"], ["id", "scale", "animal"], ["a", 0.5, "p1"], ["b", *cells]):
        book.active.append(row)
    for place in ("A1:C1", *merged):
        book.active.merge_cells(place)
    book.save(path / "t.xlsx")
    return path / "t.xlsx"


def test_cells_merged_down_a_column_share_their_value(tmp_path):
    table = read_table(workbook(tmp_path, [], ["B3:B4", "C3:C4"]), ["scale"])
    assert list(table.numbers["scale"]) == [0.5, 0.5] and table.text["animal"] == ["p1", "p1"]


@pytest.mark.parametrize(
    ("cells", "merged", "message"),
    [
        (["#N/A"], [], "cell B4 holds the error #N/A"),
        ([1, "#REF!"], [], "cell C4 holds the error #REF!"),
        (["=B3"], [], "cell B4 is a formula that was never computed"),
        ([1], ["B4:C4"], "B4:C4 is merged across columns"),
    ],
)
def test_what_a_workbook_does_not_say_is_no_default(tmp_path, cells, merged, message):
    with pytest.raises(NeuromorphError, match=message):
        read_table(workbook(tmp_path, cells, merged), ["scale"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,scale\na,1\na,2", "duplicate ids: a"),
        (b'id,scale\na,"1,000"', "line 2 has scale = '1,000', which could be"),
        (b"id;scale\na;1.000", "which could be"),
        (b"id;scale\na;0,5\nb;0.5", "mixes decimal marks"),
        (b"id,scale\na,2 um", "line 2 has scale = '2 um', which is not a number"),
        (b"id,scale\na,1\nb,0,5", "line 3 has 3 cells"),
        (b"id,scale\n8.64691E+17,1", "spreadsheet has rounded"),
        (b'id,scale,note\na,1,"thin\nb,2,x\n', "a quote is not closed"),
        (b"id,scale\n,1", "line 2 has values but no id"),
        (b"name,scale\na,1", "no row names an `id` column"),
        (b"id,scale,SCALE\na,1,2", "two columns"),
        ("id,área\na,1".encode("cp1252"), "not UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(NeuromorphError, match=f"^t.csv: .*{message}"):
        read_table(tmp_path / "t.csv", ["scale"])


def test_factors_fill_gaps_from_the_dendrite_and_refuse_ambiguous_numbers(tmp_path):
    (tmp_path / "s.csv").write_text("id,individual,dose\nd/a,NA,250\nd/b,NA,500\n")
    (tmp_path / "d.csv").write_text("dendrite,individual\nd,007\n")
    columns, _ = read_factors(["d/a", "d/b"], tmp_path / "s.csv", tmp_path / "d.csv")
    assert columns["individual"] == ["007", "007"] and list(columns["dose"]) == [250, 500]
    (tmp_path / "s.csv").write_text('id,dose\nd/a,250\nd/b,"1,000"\n')
    with pytest.raises(NeuromorphError, match="thousands"):
        read_factors(["d/a", "d/b"], tmp_path / "s.csv")


def test_case_is_kept_where_it_tells_columns_apart(tmp_path):
    (tmp_path / "t.csv").write_text("id,B_R_1,B_r_1,v\na,1,2,3\n")
    numbers = read_table(tmp_path / "t.csv", ["B_r_1", "B_R_1", "V"]).numbers
    assert {name: values[0] for name, values in numbers.items()} == {"B_r_1": 2, "B_R_1": 1, "V": 3}


@given(
    st.lists(
        st.text("=+-@',;\"aé1 ", min_size=1).map(str.strip).filter(bool), min_size=1, unique=True
    )
)
def test_what_we_write_is_no_formula_and_reads_back(tmp_path_factory, ids):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    write_csv(path, [{"id": item, "x": -1.5} for item in ids])
    table = read_table(path, ["x"])
    assert table.ids == ids and np.all(table.numbers["x"] == -1.5)
    assert not any(
        line.removeprefix('"')[0] in "=+-@" for line in path.read_text("utf-8").splitlines()
    )
