import pytest

from warcgraph.errors import UsageError
from warcgraph.urls import Normalizer

NORCONEX_FILE = """<?xml version="1.0" encoding="UTF-8"?>
<urlNormalizer class="com.norconex.collector.http.url.impl.GenericURLNormalizer">
  <normalizations>
    removeFragment, <!-- and then -->
    removeWWW
  </normalizations>
  <replacements>
    <replace><match>&amp;view=print</match></replace>
    <replace>
      <match><![CDATA[(?<key>&type=)(summary)]]></match>
      <replacement>${key}full</replacement>
    </replace>
  </replacements>
</urlNormalizer>
"""


def load(tmp_path, content):
    (tmp_path / "rules.xml").write_text(content)
    return Normalizer.from_setting(tmp_path / "rules.xml")


def test_a_norconex_file_works_as_it_is(tmp_path):
    normalizer = load(tmp_path, NORCONEX_FILE)
    assert normalizer.normalize("http://www.t/?a&view=print&type=summary#b") == "http://t/?a&type=full"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<urlNormalizer/>", Normalizer()),
        ("<urlNormalizer><normalizations/></urlNormalizer>", Normalizer([])),
        ('\ufeff<urlNormalizer class="GenericURLNormalizer" disabled="TRUE"/>', Normalizer(disabled=True)),
        (
            "<crawler><urlNormalizer><normalizations>ADD_WWW,</normalizations></urlNormalizer></crawler>",
            Normalizer("addWWW"),
        ),
    ],
)
def test_what_a_file_leaves_out_has_its_default(tmp_path, content, expected):
    assert load(tmp_path, content) == expected


@pytest.mark.parametrize(
    "normalizer",
    [Normalizer(), Normalizer([], [("(<é>)&", " $1\r$1"), ("a",)], disabled=True), Normalizer("addWWW,addWWW")],
)
def test_saved_settings_load_again_equal(tmp_path, normalizer):
    normalizer.save(tmp_path / "saved.xml")
    assert Normalizer.load(tmp_path / "saved.xml") == normalizer


def test_external_entities_are_never_loaded(tmp_path):
    (tmp_path / "other.txt").write_text("removeWWW")
    with pytest.raises(UsageError, match="external entity"):
        load(
            tmp_path,
            f'<!DOCTYPE urlNormalizer [<!ENTITY rules SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
            "<urlNormalizer><normalizations>&rules;</normalizations></urlNormalizer>",
        )


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("removeWWW", "removeWW", "line 5: unknown rule 'removeWW'; did you mean removeWWW"),
        ("normalizations", "normalisations", "line 3: .*did you mean normalizations"),
        ("${key}", "${kye}", r"line 9: .*\$\{kye\} names no group"),
        ("GenericURLNormalizer", "Mine", "line 2: cannot run the Java class"),
        ("class=", "disable='true' class=", "did you mean disabled"),
        ("</replace>", "", "not well-formed.*line 13"),
        ("urlNormalizer", "parse-plugins", "expected one <urlNormalizer>"),
    ],
)
def test_a_mistake_in_a_file_is_named_with_its_place(tmp_path, right, wrong, message):
    with pytest.raises(UsageError, match=f"rules.xml.*{message}"):
        load(tmp_path, NORCONEX_FILE.replace(right, wrong))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"rule": []}, "did you mean rules"),
        ({"rules": ["addWWW", "sortQuery"]}, "rule 2: .*did you mean sortQueryParameters"),
        ({"rules": 3}, "expected a list"),
        ({"replacements": [{"match": "a", "replace": "b"}]}, "replacement 1: .*did you mean replacement"),
        ({"replacements": ["ab"]}, "expected a match and its replacement"),
        ({"disabled": "no"}, "disabled: expected true or false"),
    ],
)
def test_a_mistake_in_a_table_is_named_with_its_place(table, message):
    with pytest.raises(UsageError, match=message):
        Normalizer.from_setting(table)
