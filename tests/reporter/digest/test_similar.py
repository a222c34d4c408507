import random

from tracejury_reporter.digest import similar

GROUPS = [
    [
        "삼성전자 주가 알려줘",
        "삼성전자 주가 좀 알려주세요",
        "삼성전자주가는?",
        "지금 삼성전자의 주가가 얼마야",
        "삼성 전자 주가 알려 줘",
    ],
    ["LG전자 주가 알려줘", "lg전자 주가 얼마예요?"],
    ["삼성전자 배당금 알려줘"],
    ["삼성전자 2023년 매출은?", "2023년 삼성전자 매출 알려줘"],
    ["삼성전자 2024년 매출은?"],
    ["What is Apple's stock price?", "apple stock price please", "Can you tell me the price of Apple stock"],
    ["Apple stock price forecast"],
    ["삼성전자 주가 전망"],
    ["What is Tesla's stock price?"],
    ["Balance of account [account:abcdefgh]?", "balance of account [account:zyxwvuts]"],
    ["알려줘"],
    ["hello"],
    ["👍"],
    ["?"],
]


def test_rewordings_join_and_other_subjects_do_not():
    questions = [each for group in GROUPS for each in group]
    leaders = {
        each: questions[leader] for each, leader in zip(questions, similar.group(questions), strict=True)
    }
    assert leaders == {each: group[0] for group in GROUPS for each in group}


def test_comparisons_grow_with_the_questions_and_not_with_their_square(monkeypatch):
    compared, alike = [], similar._alike
    monkeypatch.setattr(similar, "_alike", lambda *pair: compared.append(1) or alike(*pair))
    chance, words = random.Random(1), [f"w{a}{b}" for a in "abcdef" for b in "abcde"]
    questions = [" ".join(chance.sample(words, 8)) for _ in range(2000)]
    leaders = similar.group([*questions, f"{questions[0]} extra"])
    assert leaders[-1] == 0
    assert len(compared) <= 8 * len(leaders)
