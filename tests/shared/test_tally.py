from tracejury.tally import combine


def test_a_rate_leaves_out_what_could_not_be_judged():
    (tally,) = combine([("s", "judge", "passed", 7, 7, 0, None), ("s", "judge", "errored", 3, 0, 0, None)])
    assert (tally.rate, tally.passed, tally.errored) == (1.0, 7, 3)


def test_failures_that_code_found_are_no_rate_while_the_judge_owes_verdicts():
    def rate(judged, owed):
        failed, errored = ("s", "judge", "failed", 4, 0, 0, None), ("s", "judge", "errored", owed, 0, 0, None)
        return combine([failed, ("s", "judge", "passed", judged, judged, 0, None), errored])[0].rate

    assert [rate(1, 15), rate(15, 1), rate(16, 0), rate(396, 4)] == [None, None, 0.8, 0.99]


def test_failures_that_code_found_are_no_rate_while_the_judge_saw_nothing():
    by_code = ("s", "judge", "failed", 2, 0, 0, None)
    assert combine([by_code, ("s", "judge", None, 30, 0, 0, None)])[0].rate is None
    assert combine([by_code, ("s", "judge", "passed", 6, 6, 0, None)])[0].rate == 0.75


def test_an_unknown_measurement_does_not_pull_the_mean_to_zero():
    (tally,) = combine([("latency_ms", "measurement", None, 5, 0, 2, 300.0)])
    assert (tally.mean, tally.measured, tally.absent) == (150, 2, 3)
