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


def test_the_command_gives_one_line_for_each_line(cli):
    lines = b"\xef\xbb\xbfHTTP://A/#b\r\n\nno url \xff\nhttp://a/\xe9\rb\x0c\xe2\x80\xa8c\nhttp://last:80"
    expected = b"http://a/\n\nno url \xff\nhttp://a/%E9%0Db%0C%E2%80%A8c\nhttp://last\n"
    assert cli("normalize", input=lines, text=False).stdout == expected
    assert cli("normalize", input=b"http://A/\rhttp://B/\r", text=False).stdout == b"http://a/\nhttp://b/\n"


def test_the_command_takes_rules_from_options_and_files(cli, tmp_path):
    def normalize(*options):
        return cli("normalize", *options, input="http://www.t/a#b\n", cwd=tmp_path).stdout.strip()

    (tmp_path / "job.toml").write_text('[normalizer]\nrules = ["removeWWW"]\nreplacements = [{ match = "a" }]')
    assert normalize("--rules", "") == "http://www.t/a#b"
    assert normalize("--config", "job.toml") == "http://t/#b"
    assert normalize("--config", "job.toml", "--rules", "secureScheme, removeFragment", "--save", "saved.xml") == ""
    assert normalize("--normalizer", "saved.xml") == "https://www.t/"


def test_the_command_refuses_an_unknown_rule(cli):
    assert "did you mean removeWWW?" in cli("normalize", "--rules", "removeWW", input="", expect=2).stderr


def test_repeated_rules_add_up(cli):
    done = cli("normalize", "--rules", "removeWWW", "--rules", "removeFragment", input="http://www.t/#b\n")
    assert done.stdout == "http://t/\n"


def test_the_command_refuses_utf_16_and_a_dash_to_save_to(cli, tmp_path):
    assert b"UTF-16" in cli("normalize", input="http://t/\r\n".encode("utf-16"), text=False, expect=2).stderr
    assert "name of a file" in cli("normalize", "--save", "-", cwd=tmp_path, expect=2).stderr
