"""The verdict's reason, in English or Korean."""

from tracejury.scorers.grounding.audit import CheckedFigure

_MOST_FAILURES = 40
_MOST_WITH_NEAREST = 8
_MOST_SUPPORTED = 8
_PHRASES = {
    "en": {
        "none": "The answer states no figure.",
        "too_many": "The answer states over {limit:,} figures, which is more than are checked.",
        "opaque": "The trace does not show where the agent got its figures.",
        "failed": "Unsupported figures ({count} of {total}): {figures}.",
        "passed": "Every figure is supported ({total}): {figures}.",
        "nearest": "{text}, nearest {nearest}",
        "more": "and {count} more",
    },
    "ko": {
        "none": "답변에 수치가 없습니다.",
        "too_many": "답변의 수치가 확인 한도인 {limit:,}개를 넘습니다.",
        "opaque": "에이전트가 수치를 어디서 얻었는지 트레이스에 나오지 않습니다.",
        "failed": "근거 없는 수치({total}개 중 {count}개): {figures}.",
        "passed": "수치 {total}개 모두 근거가 있습니다: {figures}.",
        "nearest": "{text}, 가장 가까운 값 {nearest}",
        "more": "외 {count}개",
    },
}


def phrase(language: str, key: str, **values: object) -> str:
    return _PHRASES[language][key].format(**values)


def reason(language: str, findings: list[CheckedFigure]) -> str:
    unsupported = [finding for finding in findings if not finding.supported]
    distinct = list({finding.text: finding for finding in unsupported or findings}.values())
    if unsupported:
        parts = [
            phrase(language, "nearest", text=finding.text, nearest=finding.nearest)
            if finding.nearest and number < _MOST_WITH_NEAREST
            else finding.text
            for number, finding in enumerate(distinct[:_MOST_FAILURES])
        ]
    else:
        parts = [
            f"{finding.text} = {finding.formula}" if finding.formula else f"{finding.text} ({finding.source})"
            for finding in distinct[:_MOST_SUPPORTED]
        ]
    if left_out := len(distinct) - len(parts):
        parts.append(phrase(language, "more", count=left_out))
    key = "failed" if unsupported else "passed"
    return phrase(language, key, count=len(unsupported), total=len(findings), figures="; ".join(parts))
