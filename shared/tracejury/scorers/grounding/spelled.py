"""Small numbers written as words. The user's "two passengers" supports an answer's "2 passengers"."""

import re

_ENGLISH = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_KOREAN = ["한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉", "열"]
WORDS = {
    **{word: number for words in (_ENGLISH, _KOREAN) for number, word in enumerate(words, 1)},
    "both": 2,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "hundred": 100,
    "하루": 1,
    "이틀": 2,
    "사흘": 3,
    "일주일": 7,
    "보름": 15,
}
_SPELLED = re.compile(
    rf"\b(?:({'|'.join(word for word in WORDS if word.isascii())})\b"
    rf"|({'|'.join(_KOREAN)}) ?(?:[개명권주곳달번배건]|가지|시간|종목)|(하루|이틀|사흘|일주일|보름))"
)


def spelled_numbers(text: str) -> list[int]:
    return [WORDS["".join(groups)] for groups in _SPELLED.findall(text.lower())]
