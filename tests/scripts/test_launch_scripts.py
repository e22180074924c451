import shlex
import shutil

import pytest

from tests.places import CHECKOUT, SCRIPTS
from tests.scripts.launching import launch

NAMES = ["run-local.sh", "run-flink.sh", "run-dataflow.sh", "setup-flink.sh"]


def printed(name, *arguments, **variables):
    return shlex.split(launch(SCRIPTS / name, "--print", *arguments, **variables))


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_the_scripts_are_clean_under_shellcheck():
    assert launch("shellcheck", *SCRIPTS.glob("*.sh"), *CHECKOUT.glob("tests/scripts/*.sh"), cwd=CHECKOUT) == ""


@pytest.mark.parametrize("name", NAMES)
def test_help_works_from_any_folder(name, tmp_path):
    assert launch(SCRIPTS / name, "--help", cwd=tmp_path).startswith(f"usage: {name}")


def test_arguments_arrive_as_typed_and_a_flag_wins_over_the_environment():
    arguments = ["my crawl/*.gz", "-o", "$out's"]
    assert printed("run-local.sh", *arguments, WORKERS=3)[1:] == ["run", "--workers=3", *arguments]
    assert printed("run-local.sh", *arguments, "--workers", 5, WORKERS=3)[1:] == ["run", "--workers=5", *arguments]


def test_flink_gets_one_python_worker_for_each_slot():
    assert {"--parallelism=3", "--sdk_worker_parallelism=3"} <= set(printed("run-flink.sh", "in", "--parallelism=3"))
    on_cluster = printed("run-flink.sh", "in", "--parallelism=64", "--slots=4", FLINK_MASTER="flink:8081")
    assert {"--flink_master=flink:8081", "--sdk_worker_parallelism=4", "--environment_type=EXTERNAL"} <= set(on_cluster)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run-local.sh", "give the inputs"),
        ("run-local.sh in --workers", "--workers needs a value"),
        ("run-flink.sh in --master flink:8081", "needs --parallelism"),
        ("run-flink.sh in --slots many", "number above 0"),
        ("run-dataflow.sh in --project p", "--region is required"),
    ],
)
def test_a_missing_or_wrong_parameter_is_named(command, message):
    name, *arguments = command.split()
    assert message in launch(SCRIPTS / name, "--print", *arguments, expect=2)
