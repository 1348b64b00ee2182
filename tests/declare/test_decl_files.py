import gzip

import pytest

from seqsift import SeqsiftError, declare
from seqsift.declare.model import as_model

AWKWARD = [
    "a, b",
    "{x}",
    "x] |y",
    'say "hi"',
    " pad ",
    "two\nlines",
    "back\\slash",
    "é",
    "#1",
    "a: b",
    "it's",
    "x B",
    "x",
]


def test_any_item_and_template_survive_a_file(tmp_path):
    own = declare.Template("Bind then", "([bo]|ao?b)*", "a")
    rows = [[AWKWARD[0], item] for item in AWKWARD[1:]] + [AWKWARD]
    model = declare.discover(rows, 1, templates=[own, "Existence"], max_targets=2)
    model.write(tmp_path / "model.decl.gz")
    again = declare.read_model(tmp_path / "model.decl.gz")
    assert list(again) == list(model)
    assert set(again.activities) == set(AWKWARD)


def test_a_table_words_each_constraint_as_it_does_itself():
    model = as_model(['Response[{a, "x, y"}, b]', "Init[b]", "Precedence[b, a] |A.cost > 1 | |0,2,d", 'End["x, y"]'])
    table = model.to_polars()
    assert table.select("constraint", "meaning").rows() == [(str(rule), rule.sentence()) for rule in model]
    assert table.select("template", "a", "b").rows()[1:] == [
        ("Init", "b", None),
        ("Precedence", "b", "a"),
        ("End", "x, y", None),
    ]
    assert model.table(None, 2).equals(table[:2])


def test_a_file_as_other_tools_write_it(tmp_path):
    text = (
        "\ufeff# a comment\r\nactivity Send, again\r\nactivity Check [manual]\r\nactivity Ship\r\n"
        "bind Ship: org:group\r\norg:group: A, B\r\nsize: integer between 1 and 9\r\n\r\n"
        "  CoExistence[Send, again, Ship] | | |\r\n"
        "existence2 [Check [manual]]| |\r\n"
        "Precedence[Check [manual],Ship B]||B.size > 2\r\n"
        "Not_Chain_Response[Ship,Ship]|A.org:group is A||0, 5 ,S"
    )
    (tmp_path / "model.decl").write_bytes(text.encode())
    assert list(map(str, declare.read_model(tmp_path / "model.decl"))) == [
        'Co-Existence["Send, again", Ship]',
        'Existence2["Check [manual]"]',
        'Precedence["Check [manual]", Ship] | |A.size > 2 |',
        "Not Chain Response[Ship, Ship] |A.org:group is A | |0, 5 ,S",
    ]


@pytest.mark.parametrize(("name", "count"), [("business_trip", 11), ("sepsis_data", 14), ("sepsis_nodata", 55)])
def test_published_models(shared, name, count):
    model = declare.read_model(shared / f"data/logs/{name}.decl.gz")
    assert len(model) == count
    assert list(as_model(model.to_decl())) == list(model)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Response[a, b", "not a constraint"),
        ("Response(org:a, b)", "not a constraint"),
        ("Response[a, b] extra", "not a constraint"),
        ("Response[a, b] Init[c]", "not a constraint"),
        ("Respons[a, b]", "Did you mean 'Response'"),
        ("Response[a]", "two parameters"),
        ("Response[a, b, c]", "two parameters"),
        ("Response[a, {}]", "two parameters"),
        ("Response[a, {b, c]", "two parameters"),
        ("Init[a, b]", "one parameter"),
        ("Init[]", "one parameter"),
        ("Response[a, b] |T.x > 1", "only speak of A"),
        ("Response[a, b] |x > 1", "an attribute"),
        ("Response[a, b] |A.x >", "a value but found its end"),
        ("Response[a, b] |(A.x > 1", r"expected '\)'"),
        ("Response[a, b] |A.x is p A.y is q", "'and' or 'or'"),
        ("Response[a, b] |__import__('os').getcwd()", "an attribute"),
        ("Response[a, b] |" + "(" * 5000, "nesting"),
        ("Response[a, b] |||5,1,s", "ends before it starts"),
        ("Response[a, b] |||1,5,years", "not a time window"),
        ("Response[a, b] ||||x", "at most three"),
        ("Choice[a, b] ||same x", "no activation"),
        ("template Mine = (a", "never closed"),
        ("Response[a, b] |" + '\\"' * 9000, "expected an attribute"),
        ("x" * 200_000, "at most 20,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_named(line, message, tmp_path):
    (tmp_path / "model.decl").write_text(f"Init[a]\n{line}\nEnd[b]\n")
    with pytest.raises(SeqsiftError, match=f"model.decl, line 2: .*{message}"):
        declare.read_model(tmp_path / "model.decl")


@pytest.mark.parametrize(
    ("content", "message"), [(b"", "no activities"), (gzip.compress(b"Init[a]")[:-5], "cut short")]
)
def test_an_empty_or_cut_file_is_not_a_model(content, message, tmp_path):
    (tmp_path / "model.decl").write_bytes(content)
    with pytest.raises(SeqsiftError, match=message):
        declare.read_model(tmp_path / "model.decl")
