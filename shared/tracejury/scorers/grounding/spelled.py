"""Small numbers written as words. The user's "two passengers" supports an answer's "2 passengers"."""

import re

_ENGLISH = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_KOREAN = ["한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉", "열"]
WORDS = {
    **{word: number for words in (_ENGLISH, _KOREAN) for number, word in enumerate(words, 1)},
    "both": 2,
    "fifteen": 15,
    **{word: 10 * number for number, word in enumerate(_TENS, 2)},
    "hundred": 100,
    "하루": 1,
    "이틀": 2,
    "사흘": 3,
    "일주일": 7,
    "보름": 15,
}
_SPELLED = re.compile(
    rf"\b(?:({'|'.join(word for word in WORDS if word.isascii())})\b(?:(?<=ty)-({'|'.join(_ENGLISH)})\b)?"
    rf"|({'|'.join(_KOREAN)}) ?(?:[개명권주곳달번배건]|가지|시간|종목)|(하루|이틀|사흘|일주일|보름))"
)


def spelled_numbers(text: str) -> list[int]:
    return [sum(WORDS[word] for word in words if word) for words in _SPELLED.findall(text.lower())]
