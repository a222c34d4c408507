"""Korean names: a surname and the syllables of a given name, beside a word that says it is a person's."""

import re
from collections.abc import Iterator

from tracejury.masking.sensitive import SEPARATOR, Certainty, SensitiveValue
from tracejury.masking.vocabulary import KOREAN_NOUNS, PUBLIC_FIGURE

SURNAME = (
    "(?:남궁|황보|제갈|선우|독고|[김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남심노하곽성차주우구민진나지엄채원"
    "천방공현함변염여추도소석선설마길연위표명기반라왕금옥육인맹제모탁국어은편용예봉경])"
)
_MIDDLE = (
    "가강건경광규근금기길나남다대덕도동두라래만명문미민범병보복봉상새서석선성세소솔수숙순슬승시아애여연영예옥완용우원유윤"
    "은의인일자재정제종주준중지진찬창채철초춘충태필하학한해향혁현형혜호홍화환효훈희"
)
_LAST = (
    "건걸겸경곤광국규균근길나남늘담덕라란람래렬련령록롬룡름리린림만모묵미민배범별복봄비빈빛샘석선설섭솔솜수숙순슬승식신"
    "실아안애언연열엽영예오옥온완우욱운웅유윤임재정종주준진찬창철춘태택표필하학해향헌혁현혜호홍환효후훈휘흠흥희"
)
# These syllables also end nouns, or are particles, so they count only in the given names that have them.
_GIVEN = (
    "[지다하예소채서나가혜성정영경재주승시세효희]은|[지채예혜정승효주서재상동성종희소다태규해]원|[다해정수혜지아영]인"
    "|[영순명경숙옥미정춘금혜]자|[성경승동태영재]일|[민지준윤재태진현우희대은호]성|[미영경선순명]화|[민슬준승동상영]기"
    "|[민은예현수윤연혜영]지|[민준윤현은예연영진희]서|[민준태도진재시]형|[소하서지시]율|[은민]채|[재성승정상]용|[요승]한|길동"
)
NAME = re.compile(rf"{SURNAME}(?:[{_MIDDLE}][{_LAST}]|{_GIVEN})|[김박][{_MIDDLE}][가-힣]")
_FIRM = re.compile(
    r"은행|증권|카드|보험|전자|화학|산업|건설|상사|물산|통장|예금|적금|펀드|마트|회사|센터|세무서|[팀점청]$"
)
# What may follow a name within one word.
ENDING = re.compile(
    r"(?![가-힣])|님|씨|고객|회원|입니|이[고며라에요야다었시신]|예요|에게|한테|께|으?로"
    r"|(?:[은는이가을를의와과도요]|이?랑)(?![가-힣])"
)
_CANDIDATE = re.compile(rf"(?<![가-힣])(?:{NAME.pattern})(?={ENDING.pattern})")

_HOLDER = "성명|성함|예금주|명의자|(?:고객|회원|환자|예금주|수취인|주문자|입금자|승객|가입자|계약자)명"
_LABELLED = re.compile(
    rf"(?:{_HOLDER}|[제내] 이름은)(?:\([가-힣]{{1,4}}\))?(?:{SEPARATOR}"
    rf"|(?<=이름은) )([가-힣]{{2,4}}?)(?={ENDING.pattern})"
)
_RARER = (
    rf"[김이박최정강조윤장임홍송황][{_MIDDLE}]"
    r"(?![은는이가을를의도한된운든요고서만께인자용별급층상형대간적히])[가-힣]"
)
_ADDRESSED = re.compile(
    rf"(?<![가-힣])([김박][가-힣]{{1,2}}|{_RARER}|[이최정윤][훈준현민솔혁웅])"
    r"(?=\*{0,2} ?(?:고객님|회원님))"
)
_ROLE_BEFORE = re.compile(
    rf"(?:{_HOLDER}|명의|고객|회원|환자|승객|학생|세대주|건축주|차주|망인|본인|[제내] 이름"
    r"|(?<![가-힣])[저나]는"
    r"|(?:신청|청구|민원|진술|수취|수령|송금|임차|임대|보증|상속|대리|양도|양수|매도|매수|의뢰)인"
    r"|(?:신청|소유|가입|계약|피보험|수익|보호|납세|지원|주문|구매|입금|예약|탑승|투숙"
    r"|채무|근로|대상|피해|사용)자"
    r"|(?:받는|보낸|보내는) ?(?:분|사람)|배우자|남편|아내|아들|딸|자녀|어머니|아버지|엄마|아빠|동생|친구)"
    r"(?:\([가-힣]{1,5}\))?(?:[은는이가인]|님)?[ :=|*\"'(]{1,6}$"
)
_ROLE_AFTER = re.compile(
    r"\**\)? ?(?:고객|회원님|귀하|환자|학생|명의|\((?:인|서명|[남여]|만? ?\d\d세)"
    r"|님[의께]? ?(?:계좌|예수금|잔|보유|주문|카드))"
    r"|(?: ?님| ?씨)?(?:에게|한테|께|의? 계좌로)[^.\n]{0,25}?(?:송금|이체|입금|보내|보냈)"
    r"|['\"]?[ ,/(|]{1,4}['\"]?(?:01\d-?\d{3,4}-?\d{4}|\d{6}-[1-8]|생년월일|주민|연락처)"
)
# Staff, and anyone who is spoken of politely. News does that too, so these are only likely.
_STAFF = (
    "과장|차장|대리|주임|사원|팀장|매니저|책임|"
    "주무관|사무관|조사관|상담원|상담사|설계사|전문의|약사|선생님|PB"
)
_LIKELY_BEFORE = re.compile(
    rf"(?:이름|담당자?|수신|{_STAFF}|[가-힣]{{2}}[자인]명?(?=\**:))[은는]?[ :=|*\"'(]{{1,6}}$"
)
_LIKELY_AFTER = re.compile(rf"\** ?(?:님|씨(?![앨엔티])|대표님|{_STAFF})")


def korean_names(text: str) -> Iterator[SensitiveValue]:
    if text.isascii():
        return
    for pattern in (_LABELLED, _ADDRESSED):
        for match in pattern.finditer(text):
            if _may_be_name(match[1]) and re.match(SURNAME, match[1]):
                # The shortest reading may leave the name's last syllable as a particle: 김하은.
                whole = _CANDIDATE.match(text, match.start(1))
                start, end = whole.span() if whole else match.span(1)
                yield SensitiveValue(start, end, "name", text[start:end])
    for match in _CANDIDATE.finditer(text):
        start, end = match.span()
        before = text[max(0, start - 16) : start]
        if match[0] in KOREAN_NOUNS:
            continue
        if _ROLE_AFTER.match(text, end) or _ROLE_BEFORE.search(before):
            if not PUBLIC_FIGURE.match(text, end + 1):
                yield SensitiveValue(start, end, "name", match[0])
        elif _LIKELY_AFTER.match(text, end) or _LIKELY_BEFORE.search(before):
            famous = PUBLIC_FIGURE.search(before[-8:]) or PUBLIC_FIGURE.match(text, end + 1)
            yield SensitiveValue(
                start, end, "name", match[0], Certainty.PUBLISHED if famous else Certainty.LIKELY
            )


def korean_name_field(text: str, holds: str) -> list[SensitiveValue]:
    name = text.removesuffix("님").strip()
    if holds == "name":
        fits = re.fullmatch("[가-힣]{1,5}(?: [가-힣]{1,5}){0,2}", name)
    elif holds == "party":
        fits = NAME.fullmatch(name) or re.fullmatch(rf"{_RARER}|[김이박최][{_LAST}]", name)
    else:
        fits = NAME.fullmatch(name)
    if not fits or not _may_be_name(name):
        return []
    start = text.index(name)
    return [SensitiveValue(start, start + len(name), "name", name, Certainty.LIKELY)]


def _may_be_name(word: str) -> bool:
    return word not in KOREAN_NOUNS and not _FIRM.search(word)
