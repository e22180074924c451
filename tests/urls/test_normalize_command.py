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
