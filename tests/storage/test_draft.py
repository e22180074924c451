import random

from warcgraph import storage


def test_a_file_long_enough_to_leave_the_page_cache_is_written_whole(tmp_path):
    blocks = [random.Random(number).randbytes(1_000_003) for number in range(60)]
    with storage.create(str(tmp_path / "long")) as stream:
        stream.writelines(blocks)
    assert (tmp_path / "long").read_bytes() == b"".join(blocks)
    assert [path.name for path in tmp_path.iterdir()] == ["long"]
