"""How labels reads YOLO, libsvm, CoNLL, JSON and COCO."""

import json

import pytest
from label_files import boxes, check, error_for, kinds, labels, names, places, remedies, save

# Each holds the labels 3, 0 and 12; the number is the line of the 12.
FORMS = {
    "yolo: boxes": (boxes(3, 0, 12), 3),
    "yolo: boxes with tabs and CRLF": (boxes(3, 0, 12).replace(" ", "\t").replace("\n", "\r\n"), 3),
    "yolo: floats and empty lines": ("\n" + boxes("3.0") + "\n" + boxes("0.0", "1.2e+01"), 5),
    "yolo: polygons": (f"3{' .1 .2' * 3}\n0{' .3 1' * 40_000}\n12{' 0 .5' * 4}", 3),
    "yolo: keypoints": (boxes(3, 0, 12).replace("\n", " .1 .2 2 0 0 0\n"), 3),
    "yolo: confidences": (boxes(3, 0, 12).replace("\n", " 0.9\n"), 3),
    "libsvm: sparse": ("+3 1:0.5 7:-1e-3\n0\n12 2:1\n", 3),
    "libsvm: queries and comments": (
        "# by hand\n3 qid:1 1:5 # a b\n0 qid:1 2:1\n12 qid:2 1:1\n",
        4,
    ),
    "libsvm: several labels": ("3,0 1:0.5\n12 2:1\n", 2),
    "conll: a header of the document": ("-DOCSTART- -X- O\n\nIt PRP 3\n# SYM 0\n\nis VB 12\n", 6),
    "json: lines": ('{"t": "\\"", "label": 3}\n\n{"label": "0"}\r\n{"label": 12.0}', 4),
    "json: lines of lists": ('{"tokens": ["a"], "ner_tags": [3]}\n{"ner_tags": [0, 12]}\n', 2),
    "json: lines with a name": (
        "".join(f'{{"label": "n{n}", "label_id": {n}}}\n' for n in (3, 0, 12)),
        3,
    ),
    "json: indented records": (json.dumps([{"class": n} for n in (3, 0, 12)], indent=1), 9),
    "json: indented numbers": (json.dumps([3, 0, 12], indent=2), 4),
    "json: UTF-16": ('{"labels": [3, 0,\n12]}'.encode("utf-16"), 2),
    "json: splits": ('{"train": [{"y": 3}, {"y": 0}], "val": [{"y": 12}]}', 1),
    "json: pandas's columns": ('{"id": {"0": 7}, "label": {"0": 3, "1": 0, "2": 12}}', 1),
    "json: pairs": ('{"labels": [["a.png", 3], ["b.png", 0], ["c.png", 12]]}', 1),
    "conll: numbered tags": ('It 3\n\n" 0\n\nis 12\n', 5),
    "json: by file": ('{"a.jpg": 3, "b.jpg": 0, "c.jpg": 12}', 1),
    "json: records by name": ('{"a": {"cls": 3}, "b": {"cls": 0}, "c": {"cls": 12}}', 1),
    "json: objects in records": (
        '{"labels": [{"category": 3}, {"category": 0}]}\n{"labels": [{"category": 12}]}',
        2,
    ),
    "coco: panoptic": (
        json.dumps({"annotations": [{"segments_info": [{"category_id": n} for n in (3, 0, 12)]}]}),
        1,
    ),
    "table: a text in brackets": ("[CLS] a\t3\n[CLS] b\t0\n[CLS] c\t12\n", 3),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_format_gives_its_labels(form):
    content, line = FORMS[form]
    file = check(content)
    assert (file["format"], file["counts"]["total"]) == (form.split(":")[0], 3)
    assert (file["range"], places(file)) == ({"min": 0, "max": 12}, [line])


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (boxes(0, "person", 1), [2]),
        (boxes("person", "car"), [1, 2]),
        (boxes(0, 1) + "0.5 0.5 0.1 0.1\n", [3]),
        ("1 1:1\n 2:1 3:1\n", [2]),
        ("Ada B-PER\nwrote\nit O\n", [2]),
        ('{"text": "a"}\n{"label": 1}\n{"text": "b"}\n{"label": null}\n', [1, 3, 4]),
        ('{"label": 1}\n{"label": {"id": 99}}\n{"label": "?"}\n', [2, 3]),
    ],
)
def test_a_line_without_a_class_is_reported(content, lines):
    assert places(check(content)) == lines


def test_a_table_of_features_is_not_taken_for_boxes():
    assert "ambiguous" in error_for("1 0.2 0.3 0.4 0\n0 0.5 0.1 0.9 7\n1 0.5 0.1 0.9 2\n")
    assert "ambiguous" in error_for("".join(f"1{' 0.5' * 5} {label}\n" for label in (0, 9, 1)))
    assert check(boxes(1), "--column", 5)["counts"]["fractions"] == 1


def test_rows_may_have_any_length_after_a_label_in_the_first_column():
    assert places(check("1 10 20 30 40\n2 1 2 3 4 5 6\n10 5 5 5 5\n", "--column", 1)) == [3]


CONLL = '-DOCSTART- -X- O\n\n" " O\nAda NNP B-PER\n# # O\n\n# id = 2\n1843 CD O\nL. NNP I-PER\n'


@pytest.mark.parametrize("space", " \t")
def test_the_tags_of_conll_are_class_names(space):
    file = check(CONLL.replace(" ", space), classes=3)
    assert (file["verdict"], file["rows"]) == ("ok", 2)
    assert names(file) == {"O": 3, "B-PER": 1, "I-PER": 1}


def test_a_misspelt_tag_is_found():
    file = check(CONLL + "Byron NNP I-Per\n", classes=3)
    assert (kinds(file), places(file)) == (["misspelt_name"], [10])


def test_another_column_of_conll_can_be_chosen():
    assert names(check(CONLL, "--column", 2)) == {"NNP": 2, '"': 1, "#": 1, "CD": 1}


def test_sentences_show_that_other_tags_are_conll():
    assert names(check("Go VERB\n, PUNCT\n\nSit VERB\n\nRun VERB\n")) == {"VERB": 3, "PUNCT": 1}


def test_conll_u_gives_the_parts_of_speech_of_its_words():
    rows = [("1-2", "_"), ("1", "ADP"), ("2", "DET"), ("2.1", "_"), ("3", "DET")]
    lines = [f"{number}\tword\t_\t{tag}" + "\t_" * 6 for number, tag in rows]
    assert names(check(["# text = zum", *lines])) == {"ADP": 1, "DET": 2}


def coco(used, listed, indent=None):
    return json.dumps(
        {
            "images": [{"id": 90 + number} for number in range(5)],
            "annotations": [{"id": 70, "category_id": each, "label": "x"} for each in used],
            "categories": [{"id": each, "name": f"kind {each}"} for each in listed],
        },
        indent=indent,
    )


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("used", "listed", "expected"),
    [
        ([1, 2, 3], [1, 2, 3], ["one_based"]),
        ([3], [1, 2, 3], ["one_based"]),
        ([1, 2, 3], [0, 1, 2, 3], ["too_few_classes"]),
        ([1, 3], [1, 2, 3, 4], ["too_few_classes"]),
        ([1, 3], [1, 3, 90], ["not_renumbered"]),
        ([0, 1, 2, 77], [0, 1, 2], ["stray_value"]),
        ([0, 2], [0, 1, 2], []),
    ],
)
def test_cocos_categories_decide_the_cause(used, listed, expected, indent):
    file = check(coco(used, listed, indent), classes=3)
    assert (file["format"], file["rows"], kinds(file)) == ("coco", 5, expected)


def test_coco_without_annotations_is_no_pass():
    assert check(coco([], [0]))["verdict"] == "empty"


def test_cocos_remedy_spares_a_model_with_a_background_class():
    assert "keeps 0 for the background" in remedies(check(coco([1, 2], [1, 2]), classes=2))


def test_a_label_in_one_long_line_has_its_place():
    text = labels(save(coco([0, 9], [0])), "--classes", 2).stdout
    assert "line 1: 9, at annotations[1].category_id\n" in text


def test_lists_of_zeros_and_ones_are_not_class_numbers():
    assert kinds(check('{"labels": [1, 1, 0]}\n{"labels": [0, 1, 0]}', classes=3)) == ["multi_hot"]


@pytest.mark.parametrize("column", ["stars", "meta.stars"])
def test_a_key_can_be_chosen(column):
    assert check('{"label": 1, "meta": {"stars": 5}}', "--column", column)["range"]["max"] == 5


UNCLEAR = {
    "choose one of 'stars', 'text'": '{"text": "a", "stars": 1}',
    "no key with a usual name": '[{"x": 1, "y": 2}]',
    "each of 'label', 'target'": '{"label": 1, "target": 2}',
    "not valid on line 2": '{"label": 1}\n{"label": 2',
    "JSON has no NaN": '{"label": NaN}',
    "line 2 has a value outside": '{"label": 1}\n99\n',
    "nested deeper than the limit": "[" * 1000,
}


@pytest.mark.parametrize(("cause", "content"), UNCLEAR.items(), ids=UNCLEAR)
def test_unclear_json_is_refused_with_the_cause(cause, content):
    assert cause in error_for(content)
