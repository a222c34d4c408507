"""The detector alone, on made-up answers and a made-up clock."""

import itertools
import random

import pytest

from benchmarks import alerts as benchmark
from tracejury_reporter.alerts.stream import DAY, Kind, Subject
from tracejury_reporter.alerts.watch import Answer, Watch

PRICE, NEWS = Subject(Kind.TOOL, "price"), Subject(Kind.TOOL, "news")
TOOLS_OK, FIGURES = Subject(Kind.RATE, "tool_response_ok", "1"), Subject(Kind.RATE, "figures", "1")


class Agent:
    def __init__(self, seed=0):
        self.watch, self.now, self.told = Watch(), 100.0 * DAY, []
        self.rng, self._numbers = random.Random(seed), itertools.count()

    def answer(self, failed, kind="", user=..., gap=10, problems=()):
        self.now += gap
        number = next(self._numbers)
        answer = Answer(f"tr-{number}", self.now, number if user is ... else user, kind, failed, problems)
        self.watch.see(answer)
        self.watch.see_again(answer)
        self.wait(0)

    def calls(self, count, share, tool=PRICE, **options):
        """A failed call fails both rates, and is filed under its tool's problem."""
        for _ in range(count):
            fails = self.rng.random() < share
            problem = TOOLS_OK._replace(kind=Kind.PROBLEM, problem_id=int(tool == PRICE))
            failed = {tool: fails, TOOLS_OK: fails, FIGURES: fails or self.rng.random() < 0.03}
            self.answer(failed, tool.name, problems=[problem] * fails, **options)

    def rated(self, count, share, rate=FIGURES, **options):
        for _ in range(count):
            self.answer({rate: self.rng.random() < share}, **options)

    def wait(self, seconds):
        self.now += seconds
        for each in self.watch.settle(self.now):
            if each.closed_at or not each.alert_id:
                self.told.append((each.signals[0].subject.name, each.outcome if each.closed_at else "open"))
                each.alert_id = 1


@pytest.fixture
def agent():
    return Agent()


def test_an_outage_that_moves_two_rates_and_a_problem_is_told_once_and_once_when_it_is_over(agent):
    agent.calls(300, 0.02)
    agent.calls(10, 1)
    assert agent.told == [("price", "open")]
    agent.calls(200, 1)
    (incident,) = agent.watch.incidents
    assert [each.subject.kind for each in incident.signals].count(Kind.RATE) == 2
    assert len(incident.signals) == 4
    assert 210 <= incident.signals[0].failed <= incident.signals[0].total < 220
    assert incident.signals[0].usual < 0.04
    agent.calls(60, 0.02)
    assert agent.told == [("price", "open"), ("price", "recovered")]


def test_a_second_tool_that_breaks_meanwhile_is_news(agent):
    for shares in [(0.02, 0.02)] * 200 + [(1, 0.02)] * 8 + [(1, 1)] * 10:
        agent.calls(1, shares[0], gap=3)
        agent.calls(1, shares[1], NEWS, gap=3)
    assert agent.told == [("price", "open"), ("news", "open")]


def test_tools_that_break_together_are_one_incident(agent):
    tools = [Subject(Kind.TOOL, f"tool_{number}") for number in range(10)]
    for share in [0.02] * 100 + [1] * 20:
        for tool in tools:
            agent.calls(1, share, tool)
    assert len(agent.told) == 1


def test_a_tool_that_never_worked_alerts_and_a_scorer_that_was_always_strict_does_not(agent):
    agent.rated(500, 0.7)
    agent.rated(5_000, 1, TOOLS_OK)
    assert agent.told == []
    for _ in range(14):
        agent.answer({PRICE: True})
    assert agent.told == [("price", "open")]


@pytest.mark.parametrize(("users", "alerts"), [([7], 0), ([1, 2, 3, 4, 5], 1), ([None], 1)])
def test_one_user_who_keeps_trying_is_no_outage(agent, users, alerts):
    agent.calls(300, 0.02)
    for user in itertools.islice(itertools.cycle(users), 60):
        agent.calls(1, 1, user=user)
    assert len(agent.told) == alerts


def test_one_account_that_stands_for_all_users_hides_nothing(agent):
    agent.calls(100, 0.02, user=7)
    agent.calls(12, 1, user=7)
    assert agent.told == [("price", "open")]


def test_a_shift_to_a_kind_of_question_that_always_failed_more_is_no_drop(agent):
    for _ in range(100):
        agent.rated(19, 0.02, kind="easy")
        agent.rated(1, 0.4, kind="hard")
    agent.rated(1_000, 0.4, kind="hard")
    assert agent.told == []
    agent.rated(100, 0.4, kind="easy")
    assert agent.told == [("figures", "open")]


def test_a_new_version_of_a_scorer_starts_afresh_and_ends_the_old_ones_alert(agent):
    agent.rated(500, 0.05)
    agent.rated(100, 0.5)
    agent.rated(500, 0.6, FIGURES._replace(version="2"))
    assert agent.told == [("figures", "open"), ("figures", "rescored")]


def test_a_rare_problem_can_surge_within_a_steady_rate(agent):
    usual, rare = (FIGURES._replace(kind=Kind.PROBLEM, problem_id=each) for each in (1, 2))
    for problem in [usual] * 2_000 + [rare] * 300:
        fails = agent.rng.random() < 0.1
        agent.answer({FIGURES: fails}, problems=[problem] * fails)
    assert [each.signals[0].subject for each in agent.watch.incidents] == [rare]


def test_a_lasting_level_is_closed_after_a_day_and_alerts_again_only_when_it_gets_worse(agent):
    agent.rated(1_000, 0.05, gap=60)
    agent.rated(4_000, 0.25, gap=60)
    assert agent.told == [("figures", "open"), ("figures", "lasting")]
    agent.rated(50, 0.9)
    assert agent.told[2:] == [("figures", "open")]


def test_a_tool_that_was_broken_for_days_is_watched_again_after_its_repair(agent):
    for count, share in ((200, 0.02), (400, 1), (100, 0.02), (10, 1)):
        agent.calls(count, share, gap=600)
    assert agent.told == [("price", "open"), ("price", "lasting"), ("price", "open")]


def test_an_outage_that_comes_and_goes_does_not_flap(agent):
    agent.calls(500, 0.02)
    for _ in range(8):
        agent.calls(30, 1)
        agent.calls(120, 0)
    assert [state for _, state in agent.told] == ["open", "recovered", "open"]


def drops():
    """New installations whose rate falls from 94% to 80%, and stays there."""
    for seed in range(25):
        agent = Agent(seed)
        for share in [0.06] * 400 + [0.2] * 600:
            agent.rated(1, share, kind=str(agent.rng.randrange(20)), gap=60)
        yield agent.told


def test_a_drop_on_the_first_day_is_neither_learned_as_usual_nor_called_over():
    told = list(drops())
    assert told.count([]) <= 1
    assert all(each == [("figures", "open")] for each in told if each)


@pytest.mark.parametrize("subject", [FIGURES, PRICE])
def test_a_lucky_start_does_not_make_the_true_rate_an_alert(agent, subject):
    for number in range(1_500):
        agent.answer({subject: number > 250 and number % 30 == 0}, gap=60)
    assert agent.told == []


def test_the_benchmarks_traffic_is_quiet_and_its_faults_are_found():
    rng, watch, end = random.Random(7), benchmark.installation(), benchmark.START + 3 * DAY
    assert benchmark.quiet(watch, rng, 1_000, [], benchmark.START, end) == 0
    calls, _, _, messages = benchmark.delay(watch, rng, 1_000, end, benchmark.Fault(tool=3))
    assert (calls <= 10, messages) == (True, 1)
    assert benchmark.delay(watch, rng, 1_000, end, benchmark.Fault(bad=0.2))[0] <= 400
