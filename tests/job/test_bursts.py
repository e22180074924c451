from hypothesis import given
from hypothesis import strategies as st

from warcgraph.job.bursts import in_bursts


@given(st.lists(st.sampled_from([0, 1 << 20, 64 << 20]), max_size=40))
def test_items_keep_their_order_and_few_bytes_are_drawn_ahead(sizes):
    drawn, passed = [], []

    def source():
        for item in enumerate(sizes):
            drawn.append(item)
            yield item

    for item in in_bursts(source(), lambda each: each[1]):
        assert sum(size for _, size in drawn[len(passed) : -1]) <= 8 << 20
        passed.append(item)
    assert passed == list(enumerate(sizes))
