"""Why a reviewer's action was not taken, in both languages."""

from tracejury.errors import BadInput

_WORDS = {
    "unknown_trace": (
        "Trace {trace_id} has been neither fetched nor rated: check the id.",
        "트레이스 {trace_id}는 수집되거나 평가된 적이 없습니다. ID를 확인하세요.",
    ),
    "conflict": (
        "{reviewer} changed this item in the meantime, so nothing was saved: look at their change first.",
        "그사이 {reviewer} 님이 이 항목을 변경하여 저장하지 않았습니다. 변경 내용을 먼저 확인하세요.",
    ),
    "unknown_category": (
        "There is no category {category}: choose one of {known}.",
        "{category} 분류는 없습니다. 다음 중에서 고르세요: {known}",
    ),
    "too_long": (
        "A text of {length:,} characters is over the limit of {limit:,}: shorten it.",
        "{length:,}자는 한도인 {limit:,}자를 넘습니다. 줄여 주세요.",
    ),
    "no_verdict": (
        "{scorer} has neither passed nor failed this answer: choose a scorer that has.",
        "{scorer}는 이 답변을 통과나 실패로 판정하지 않았습니다. 판정이 있는 채점기를 고르세요.",
    ),
    "no_question": ("The case has no question: write one.", "질문이 비어 있습니다. 질문을 입력하세요."),
    "masking_token": (
        "{token} stands for masked personal data: replace it with an invented value.",
        "{token}은(는) 가려진 개인정보입니다. 지어낸 값으로 바꾸세요.",
    ),
    "no_expectation": (
        "Any answer would pass this case: give it an expectation, or choose a grader.",
        "이대로는 어떤 답변이든 통과합니다. 기대 조건을 적거나 채점 기준을 고르세요.",
    ),
    "unknown_grader": (
        "{grader} cannot grade this case: choose one of {known}.",
        "{grader}로는 채점할 수 없습니다. 다음 중에서 고르세요: {known}",
    ),
    "bad_cell": ("{column} {cause}.", "{column} 칸을 읽을 수 없습니다: {cause}."),
    "bad_case": ("The case cannot be run: {cause}", "실행할 수 없는 케이스입니다: {cause}"),
    "published": (
        "Its case is published in {set_name}: to remove it, export the set and import it without that row.",
        "이미 {set_name}에 게시된 케이스입니다. 빼려면 세트를 내보낸 뒤 해당 행을 지우고 다시 가져오세요.",
    ),
    "draft_changed": (
        "The draft has changed since you saw it, so nothing was published: look at it again.",
        "확인한 뒤에 초안이 바뀌어 게시하지 않았습니다. 초안을 다시 확인하세요.",
    ),
    "not_overruled": (
        "Only a judge model's verdict that you disagree with can be an example: disagree with it first.",
        "심사 모델의 판정 중 직접 반대한 것만 예시가 될 수 있습니다. 먼저 판정에 반대하세요.",
    ),
    "already_example": (
        "This turn is already one of the examples of {scorer}: withdraw that first.",
        "이 턴은 이미 {scorer}의 예시입니다. 먼저 철회하세요.",
    ),
    "too_many_examples": (
        "{scorer} has {limit} examples, which is the most: withdraw one first.",
        "{scorer}의 예시가 한도인 {limit}개입니다. 하나를 먼저 철회하세요.",
    ),
    "unknown_example": ("There is no example {number}: check the number.", "{number}번 예시는 없습니다."),
    "not_replayed": (
        "This example has no replay to adopt it on: replay it first.",
        "채택의 근거가 될 재실행 결과가 없습니다. 먼저 재실행하세요.",
    ),
    "stale_replay": (
        "The judge's examples have changed since this replay: replay it again.",
        "재실행한 뒤에 심사 모델의 예시가 바뀌었습니다. 한 번 더 재실행하세요.",
    ),
}


class ActionRefused(BadInput):
    def __init__(self, key: str, **values: object) -> None:
        self.key, self._values = key, values
        super().__init__(self.worded("en"))

    def worded(self, language: str) -> str:
        return _WORDS[self.key][language == "ko"].format(**self._values)


def within(limit: int, text: str) -> str:
    """Typed text without the carriage returns that browsers add, or the space around it."""
    text = text.replace("\r\n", "\n").strip()
    if len(text) > limit:
        raise ActionRefused("too_long", length=len(text), limit=limit)
    return text
