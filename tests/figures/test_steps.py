import pytest

from anchorviz.errors import AnchorvizError
from anchorviz.figures.steps import in_turns
from anchorviz.files import guard


def work(name, log, pixels=1, failure=None):
    with guard.one_run() as own:
        log.append(f"read {name}")
        yield pixels
        assert guard.current() is own
        if failure:
            raise failure
        log.append(f"write {name}")
    return name


def test_small_pictures_take_turns_and_large_ones_do_not():
    log = []
    sizes = {"a": 1, "b": 10**7, "c": 10**7, "d": 1, "e": 1}
    assert in_turns([work(name, log, pixels) for name, pixels in sizes.items()]) == list(sizes)
    assert ", ".join(log) == "read a, read b, write a, write b, read c, write c, read d, read e, write d, write e"


def test_a_failure_takes_the_place_of_its_result():
    bad = AnchorvizError("bad")
    first, second, third = in_turns([work("a", [], failure=bad), work("b", [], failure=MemoryError), work("c", [])])
    assert (first, third) == (bad, "c")
    assert "out of memory" in str(second)


def test_an_interruption_ends_the_others_and_leaves_the_runs_guard():
    log = []
    steps = [work("a", log, failure=KeyboardInterrupt), work("b", log)]
    with guard.one_run() as run:
        with pytest.raises(KeyboardInterrupt):
            in_turns(steps)
        assert guard.current() is run
    assert list(steps[1]) == []
    assert log == ["read a", "read b"]


def test_a_figure_that_grows_large_is_finished_at_once():
    log = []

    def enlarged(name):
        yield 1
        yield from work(name, log, pixels=10**7)

    in_turns([enlarged("a"), enlarged("b")])
    assert log == ["read a", "write a", "read b", "write b"]
