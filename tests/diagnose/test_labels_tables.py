"""How labels reads tables, as people save them."""

import pytest
from label_files import check, error_for, names, places

# Each holds the labels 3, 0 and 12; the number is the line of the 12.
SAVED_FORMS = {
    "lines": ("3\n0\n12", 3),
    "a header of any name": ("digit\n3\n0\n12\n", 4),
    "BOM and CRLF": ("\ufefflabel\r\n3\r\n0\r\n12\r\n", 4),
    "CR": ("id,label\ra,3\rb,0\rc,12\r", 4),
    "UTF-16": ("name\tLabel\r\né\t3\r\nb\t0\r\nc\t12\r\n".encode("utf-16"), 4),
    "Windows-1252": ("name,label\né,3\nb,0\nc,12\n".encode("cp1252"), 4),
    "quotes": ('"id","label"\n"a,""b""","3"\n"b","0"\n"c","12"\n', 4),
    "quoted newlines": ('text,label\n"a\n1,7\n",3\nb,0\n"c\nd",12\n', 7),
    "quotes in TSV": ('text\tlabel\n"Hi" I said\t3\n5" nails\t0\nc\t12\n', 4),
    "an open quote in TSV": ('label\ttext\n3\t" Hi\n0\tb\n12\tc\n', 4),
    "a quote that a later row closes": ('label\ttext\n3\t" Hi\n0\tbye "\n12\tc\n', 4),
    "an open quote before the label": ('text\tlabel\n"Hi\t3\n"Ho\t0\nc "\t12\n', 4),
    "an open quote on the last line": ('label\ttext\n3\ta\n0\tb\n12\t"c', 4),
    "quotes around two sentences": ('a\tb\tlabel\n"Hi\tho"\t3\na\tb\t0\n"c\td"\t12', 4),
    "quoted TSV": ('text\tlabel\n"a\n""b"""\t3\n"c\td"\t"0"\ne\t12\n', 5),
    "a quote as a token": ('a 3\n" 0\n" 12\n', 3),
    "a box's y": ("img,x,y,w,h,cls\na,1,1,5,5,3\nb,2,2,5,5,0\nc,1,1,5,5,12\n", 4),
    "y beside a usual name": ("y,class\n1,3\n1,0\n1,12\n", 4),
    "pandas's 0 over floats": ("0\n3.0\n0.0\n12.0\n", 4),
    "pandas's 0 and 1": ("0,1\na.jpg,3\nb.jpg,0\nc.jpg,12\n", 4),
    "semicolons, decimal commas": ("x;label\n1,5;3,0\n2,5;0,00\n3,5;12,0\n", 4),
    "decimal commas alone": ("label\n3,0\n0,0\n12,0\n", 4),
    "decimal commas under any name": ("digit\n3,0\n0,0\n12,0\n", 4),
    "decimal commas, no header": ("a;3,0\nb;0,0\nc;12,0\n", 3),
    "sep=": ("sep=:\nid:label\n1:3\n2:0\n3:12\n", 5),
    "a title": ("Labels, 2024\n\nid,label\n1,3\n2,0\n3,12\n", 6),
    "a padded title": ("Labels;;\n;;\nid;label;x\n1;3;\n2;0;\n3;12;\n", 6),
    "a title over one column": ("My data\n\ndigit\n3\n0\n12\n", 6),
    "a title over no header": ("My data\na.jpg,3\nb.jpg,0\nc.jpg,12\n", 4),
    "a padded title over no header": ("My data;\n;\na;3\nb;0\nc;12\n", 5),
    "empty rows": ("\nid,label\n\n1,3\n,\n2,0\n  \n3,12\n\n", 8),
    "spaces": ("id , class id \n1 , +3\n2 , 0\u00a0\n3 , 12 \n", 4),
    "trailing separators": ("id,label\n1,3,\n2,0,\n3,12,\n", 4),
    "a list of images": ("a.jpg 3\nb.jpg  0\nc.jpg 12\n", 3),
    "savetxt": ("# label\n3.000000000000000000e+00\n0.0e+00\n1.2e+01\n", 4),
    "savetxt's columns": ("# label weight\n3 1\n0 1\n12 1\n", 4),
    "three decimals": ("3.000\n0.000\n12.000\n", 3),
    "pandas's index": (",digit\n0,3.0\n1,0.0\n2,12.0\n", 4),
    "pandas's index, twice": (",Unnamed: 0,digit\n0,0,3\n1,1,0\n2,2,12\n", 4),
    "pandas's series": (",0\n0,3\n1,0\n2,12\n", 4),
    "names beside numbers": ("label,label_id\ncat,3\ndog,0\nfox,12\n", 4),
}


@pytest.mark.parametrize(("content", "line"), SAVED_FORMS.values(), ids=SAVED_FORMS)
def test_a_table_gives_one_answer_however_it_was_saved(content, line):
    file = check(content)
    assert (file["rows"], file["range"], places(file)) == (3, {"min": 0, "max": 12}, [line])
    assert file["classes"]["counts"] == [1, 0, 0, 1, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("id,label\na,\nb,NaN\nc,1\nd,#N/A\ne\n", [2, 3, 5, 6]),
        ('label\n""\n1\n""\n', [2, 4]),
        ("nan\n1\n", [1]),
        ("\tdigit\n0\t\n1\t\n", [2, 3]),
        ("a.jpg,\nb.jpg,1\n", [1]),
        ("digit\nunknown\n1\n", [2]),
        ("id,label\n1,1\nid,label\n2,1\n", [3]),
        ("id,label\na,1\n\nid,label\nb,1\n", [4]),
        ('label\n""\n1,0\n', [2]),
        ("1\n2\nlabel\n3\n", [3]),
    ],
)
def test_a_row_without_a_number_is_reported_and_not_dropped(content, lines):
    assert places(check(content)) == lines


def test_skipped_rows_are_reported():
    assert check("Title\nid,label\n1,1\n\n\n2,2\n\n")["warnings"] == [
        {"description": "Skipped as a title: 1 row above line 2.", "case": None},
        {"description": "Skipped as empty: 2 rows, the first on line 4.", "case": None},
    ]


def test_a_zero_over_labels_from_one_is_the_header_of_a_csv_file():
    file = check([0, 1, 2, 2, 1], classes=2, name="y.csv")
    assert (file["rows"], file["causes"][0]["kind"]) == (4, "one_based")


def test_a_first_row_that_may_be_a_header_of_numbers_is_pointed_out():
    file = check("0,1,2\n5,5,5\n", "--column", 3)
    assert (file["rows"], "pandas's header" in file["warnings"][0]["description"]) == (2, True)


@pytest.mark.parametrize("content", [[0, 1, 2, 3], [0, 1, 2, 1, 2], [0, *[1, 2] * 20, 0]])
def test_a_first_zero_that_may_well_be_a_label_is_counted(content):
    assert check(content)["rows"] == len(content)


@pytest.mark.parametrize(
    "content",
    [
        "label\nred oak\nwhite pine\nred oak\n",
        "0\nred oak\nwhite pine\nred oak\n",
        "a.jpg,red oak\nb.jpg,white pine\nc.jpg,red oak\n",
        "file,tree\na.jpg,red oak\nb.jpg,white pine\nc.jpg,red oak\n",
        "text\tcategory\nin 2024\tred oak\nb c\twhite pine\nd\tred oak\n",
    ],
)
def test_a_column_of_names_is_found(content):
    assert names(check(content)) == {"red oak": 2, "white pine": 1}


AMBIGUOUS = {
    "header on line 1 has 1 'id', 2 'digit'": "id,digit\n1,2\n",
    "1 'id', 2 'species'; choose": "id,species\n1,cat\n",
    "1 'x', 2 'y', 3 'digit'; choose": "x,y,digit\n1,2,3\n",
    "each of columns 1 'label', 2 'target'": "label,target\n1,2\n",
    "if the commas are decimal": "3,0\n1,0\n",
    "3 columns and no header": "file name label weight\na 3 7\n",
    "a line of its own": "1,2,3\n",
    "2 'y', 3 'w', 4 'kind'; choose": "img,y,w,kind\na,1,2,3\n",
    "'tree' on line 1 may be a header": ["tree", *"abcdefghij" * 2],
    "never repeats, such as 'a.jpg'": "a.jpg\nb.jpg\n",
    "lists in the form of text, such as '[1, 99]'": 'id,labels\na,"[1, 99]"\nb,[2]\n',
    "lists in the form of text, such as '1 99'": "id,labels\na,1 99\nb,2 3\n",
    "8 'h' and 2 more; choose": "a,b,c,d,e,f,g,h,i,j\n" + "5," * 9 + "5\n",
    "line 3 has 3 fields where the table has 2": "text,label\na,1\nb,2,3\nc,1\n",
    "quote in the row on line 3": 'text,label\na,1\n"b,2\nc,1\n',
    "'1,000' on line 3 may be decimal": 'id,label\na,7\nb,"1,000"\n',
    "no row ends in its first MiB": "1 " * 600_000,
}


@pytest.mark.parametrize(("cause", "content"), AMBIGUOUS.items(), ids=AMBIGUOUS)
def test_an_ambiguous_table_is_refused_with_the_cause(cause, content):
    assert cause in error_for(content)


@pytest.mark.parametrize("column", ["Fine label", "fine_label", "3"])
def test_a_column_is_chosen_by_name_or_number(column):
    file = check("id,label,Fine label\n1,2,7\n", "--column", column)
    assert (file["table"], file["range"]["max"]) == (
        {"column": 3, "name": "Fine label", "header_line": 1},
        7,
    )


def test_a_column_must_exist_and_be_the_only_one_of_its_name():
    assert "has 1 'id', 2 'label'" in error_for("id,label\n1,2\n", "--column", "kind")
    assert "a number from 1" in error_for("1,2\n", "--column", "0")
    assert "have one name" in error_for("kind,kind\n1,2\n", "--column", "kind")
