"""The fabric's judges, on launches that are written out and need no MPI."""

import pytest

from validation.pq.fabric import judging, links

SIZE = 500_000_000  # bytes, there and back: a link that takes one second carries 1 GB/s


def launch(nodes="abcd", machines=None, slow=(), wrong=(), **data):
    """One rank for each letter. Links carry 10 GB/s, but for those in `slow`."""

    def own(rank):
        others = [other for other in range(len(nodes)) if other != rank]
        seconds = {str(other): 1 / dict(slow).get((rank, other), 10) for other in others}
        altered = {str(other): int((rank, other) in wrong) for other in others}
        usual = {"machine": (machines or nodes)[rank], "library": "nccl", "device": f"cuda:{rank}"}
        return usual | {"seconds": seconds, "wrong": altered} | data

    return {"ranks": [{"node": node, "data": own(rank)} for rank, node in enumerate(nodes)]}


def judged(*launches, shape=(4, 1), shared=False, **limits):
    rules = {"library": "nccl", "shape": shape, "launches": 3, "shared": shared}
    criterion = {"rules": rules, "size": SIZE, "rounds": 63, "unit": "GB/s", "higher": True}
    criterion |= {"low": 5, "high": None, "share": None} | limits
    return links.judge(criterion, {"each": launches * 3 if len(launches) == 1 else launches}, {})


@pytest.mark.parametrize(
    ("seen", "shape", "verdict", "words"),
    [
        (launch(), (4, 1), "pass", "10 GB/s"),
        (launch(), (0, 1), "pass", "10 GB/s"),
        (launch("abc"), (4, 1), "inconclusive", "not placed as asked"),
        (launch("aaab"), (2, 2), "inconclusive", "not placed as asked"),
        (launch("aa"), (0, 2), "inconclusive", "Only one node"),
        (launch("aabb", "xyzz"), (2, 2), "inconclusive", "several machines"),
        (launch("abcd", "xxyz"), (4, 1), "inconclusive", "are 3 machines"),
        (launch(library="gloo"), (4, 1), "fail", "did not run through"),
        (launch(device="cpu"), (4, 1), "fail", "GPU of its own"),
        (launch("aabb", device="cuda:0"), (2, 2), "fail", "GPU of its own"),
        (launch(wrong=[(1, 2)]), (4, 1), "fail", "altered: rank 1 (b) to rank 2 (c)"),
    ],
)
def test_a_speed_counts_only_for_intact_data_on_the_fabric_that_was_named(seen, shape, verdict, words):
    result = judged(seen, shape=shape)
    assert result.verdict == verdict and words in result.actual


def test_every_launch_must_be_there_and_in_place():
    with pytest.raises(ValueError, match="a launch is missing"):
        judged(launch(), launch())
    assert judged(launch(), launch(), launch("abcd", "xxxx")).reason == "not_measured"
    assert judged(launch("abcd", "xxxx"), shared=True).verdict == "pass"


@pytest.mark.parametrize(
    ("speeds", "limits", "verdict"),
    [
        ((4, 4, 4), {}, "fail"),
        ((4.5, 5, 5.6), {}, "inconclusive"),
        ((7, 7, 7), {}, "pass"),
        ((7, 7, 7), {"share": 0.2}, "fail"),
        ((9, 9, 9), {"share": 0.2}, "pass"),
        ((10, 10, 10), {"high": 8}, "fail"),
    ],
)
def test_the_slowest_link_decides(speeds, limits, verdict):
    result = judged(*(launch(slow={(1, 3): speed}) for speed in speeds), **limits)
    assert (result.verdict, result.margin is not None) == (verdict, verdict == "pass")


def test_three_links_of_a_sort_have_a_median_of_their_own():
    assert judged(launch("abc", slow={(0, 1): 7}), shape=(3, 1), share=0.2).verdict == "fail"
    inside = {(0, 1): 100, (2, 3): 100, (4, 5): 70}
    assert "rank 4 (c) to rank 5 (c)" in judged(launch("aabbcc", slow=inside), shape=(3, 2), share=0.2).detail
    assert judged(launch("aabbcc", slow=inside | {(4, 5): 100}), shape=(3, 2), share=0.2).verdict == "pass"


def test_one_wrong_element_fails_and_a_missing_trial_is_no_evidence():
    def answered(wrong, checked):
        seen = launch(answers={"sum": {"wrong": wrong, "checked": checked, "first": "element 0"}})
        return judging.wrong_answers({"each": [seen]}, "sum", lambda ranks: 2 * ranks)

    assert answered(0, 8) is None and answered(1, 8).verdict == "fail"
    with pytest.raises(ValueError, match="a trial is missing"):
        answered(0, 7)


@pytest.mark.parametrize(("before", "verdict"), [(10, "pass"), (20, "fail")])
def test_a_pass_is_compared_with_its_baseline(before, verdict):
    criterion = {"size": SIZE, "rounds": 63, "unit": "GB/s", "higher": True, "baselines": {"previous": 0.1}}
    earlier = {"each": [launch("ab", slow={(0, 1): before})] * 3}
    found = links.TEST_TYPE.compare(
        criterion, {"each": [launch("ab")] * 3}, {"previous": earlier}, judged(launch())
    )
    assert found.verdict == verdict


def test_two_nodes_are_enough_and_only_nccl_needs_a_card_for_each_rank():
    for library, seen in (("mpi", "Open MPI"), ("gloo", "gloo")):
        rules = {"library": library, "shared": False}
        assert judging.misplaced(rules, launch("ab", library=seen, device="cpu"), (0, 1)) is None
