"""Street addresses, and whether the words around one make it a home or a place that anyone may visit."""

import re
from collections.abc import Iterator

from tracejury.masking.korean_addresses import Address, Piece, door_identity, korean_addresses
from tracejury.masking.sensitive import HIDDEN, SEPARATOR, Certainty, SensitiveValue
from tracejury.masking.vocabulary import TRADE_WORDS

_SHORT = {"street": "st", "avenue": "ave", "road": "rd", "boulevard": "blvd", "drive": "dr", "lane": "ln"}
_SHORT |= {
    "court": "ct",
    "place": "pl",
    "terrace": "ter",
    "parkway": "pkwy",
    "highway": "hwy",
    "circle": "cir",
}
_SHORT |= {"north": "n", "south": "s", "east": "e", "west": "w", "apartment": "apt", "ste": "suite"}
_KINDS = (
    "street|st|avenue|ave|road|rd|boulevard|blvd|drive|dr|lane|ln|court|ct|place|pl|terrace|parkway|pkwy|highway"
    "|hwy|circle|cir|way|close|crescent|square|trail|gardens|grove|mews|plaza|alley"
)
# These are matched against text in lower case.
_STREET = re.compile(
    r"\d(?<![\w.,:$#/-]\d)(?:\d{0,5}[a-z]?(?:-\d{1,4})?,? "
    rf"(?:(?P<words>(?:(?:[a-z][a-z'’-]{{0,19}}|[nsew]\.|st\.|\d{{1,3}}(?:st|nd|rd"
    rf"|th)) ){{1,4}}?)(?:{_KINDS})(?: [ns][ew])?"
    r"|[a-z]{2,20}-(?:daero|ro|gil)(?: \d{1,3}(?:beon)?-gil)?|broadway))(?![\w-])"
    r"|p(?<![a-z]p)\.? ?o\.? box \d{1,6}"
)
# These need their capitals, so they are matched against the text as it is written.
_NAMED = r"(?:(?:d[aeiou]|de[ls]|della|l[ae]|los|las) |[dl]['’]){0,2}[A-ZÀ-Þ][^\W\d_]{1,19}"
_HOUSE = r"\d{1,5}[A-Za-z]?(?![\w%]|[.,:/-]\d)"
_AFTER_NUMBER = "rue|Rue|Avenue|Boulevard|Quai|Chemin|Allée|Impasse|Camino|Calle"
_BEFORE_NAME = "Calle|Avenida|Carrer|Paseo|Rua|Via|Viale|Piazza|Corso|Rue|Jalan|Ulica"
_ENDING = "straße|strasse|straat|allee|weg|platz|gasse|gracht|laan|gatan|vägen|gade|vej|veien|katu"
_CONTINENTAL = re.compile(
    rf"(?<![\w.,:$#/-])(?P<street>{_HOUSE},? (?:{_AFTER_NUMBER})(?: {_NAMED}){{1,3}}"
    rf"|(?:{_BEFORE_NAME})(?: {_NAMED}){{1,3}},? {_HOUSE}"
    rf"|[A-ZÀ-Þ][^\W\d_]{{2,24}}(?:{_ENDING}|str\.|[ -]Str(?:aße|asse|\.)) {_HOUSE})"
    r"(?:, (?P<postcode>\d{5})(?= [A-ZÀ-Þ]))?"
)
# Looking for these is many times quicker than trying the pattern.
_SIGNS = {f"{word} " for word in f"{_AFTER_NUMBER}|{_BEFORE_NAME}|{_ENDING}|str.".lower().split("|")}
# A street of any kind, which only the words before it or its flat or postcode show to be one.
_NUMBERED = re.compile(
    r"\d(?<![\w.,:$#/-]\d)\d{0,4}[A-Za-z]?(?P<words>(?: [A-Z][a-z'’]{1,19}){2,3})(?![\w-])"
)
_SENT_TO = re.compile(
    r"\b(?:(?:ship|deliver|mail|mov|courier)\w* (?:\w+ ){0,2}to:?|(?:live|lives|living|left) at|home is) $"
)
_POSTAL_END = re.compile(
    r",? (?:Apt|Flat|Unit|Suite)\b"
    r"|,(?: [A-Z][a-z]+,?){1,3} (?:[A-Z]{2} \d{5}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z][A-Z\d])\b"
)
_NO_STREET = re.compile(
    r"\b(?:hard|flash|usb|[gt]b|ssd|disk|wheel|test|google|supreme|district|best|first"
    r"|second|third|the|an?|of|on"
    r"|in|to|at|and|for|by|from|is|minutes?|hours?|miles?|km|days?|blocks?) $|\b(?:the|of"
    r"|on|in|to|at|and|for|from) |^wall $"
)
_DOOR = r"(?:(?:apt|apartment|suite|ste|unit|flat|room|floor)\b\.? ?#?|#)(?:\d{1,5}[a-z]?|[a-z]\d{0,4})\b"
_FLAT = re.compile(rf"\.?,?\s{{1,3}}({_DOOR})")
_FLAT_BEFORE = re.compile(rf"\b({_DOOR}),? $")
_POSTCODE = r"\d{5}(?:-\d{4})?|[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d"
_TOWN_AND_POSTCODE = re.compile(
    rf"\.?(?:(?:,\s{{0,2}}|\s)[a-z]{{2,15}}){{1,5}}?,? ({_POSTCODE})(?![\w-]|[.,]\d)"
)
_LABEL = re.compile(
    rf"(?:(?:address(?: on file)?|street)(?:{SEPARATOR}| is:? | to (?=\d))|(?:lives?|living|resides?) at )"
    rf"(?=[^\n{HIDDEN}]{{0,40}}\d)(?P<value>[^\W_][^\n{HIDDEN},;?!\"'|<@:]{{5,60}}?)"
    r"(?=[\n,;?!\"'|<]|(?<=\w{3})\.(?:\s|$)|(?<=\d)\.(?:\s|$)|$| (?:and|but|for|in|so|please)\b)"
)
_NOT_POSTAL = re.compile(r"(?:ip|mail|mac|wallet|web|server|contract|memory)[ _-]?$")

_HOME = (
    r"\b(?:home|residen\w+|li(?:ve|ves|ving)|moved?|moving|ship\w*|deliver\w*|billing|mailing|on file"
    r"|(?:my|your|his|her|customer's|new|current) (?:\w+ )?(?:address|house|apartment|flat))\b"
    r"|자택|(?<![가-힣])집(?![중계합행])|우리집|거주|배송|배달|수령지|청구지"
    r"|이사[했한하가갔]|등록된? ?주소|(?:님의?|[제내새]) 주소"
)
_PLACE = (
    r"\b(?:head ?office|headquarter\w*|hq|offices?|branch|store|shop|restaurant|cafe"
    r"|hotel|museum|station|airport"
    r"|atm|clinic|hospital|library|visit us|located)\b"
    r"|본사|본점|지점|매장|영업점|가맹점|사옥|가게|맛집|식당|카페|호텔|박물관|미술관|공원"
    r"|공항|시청|구청|거래소"
    r"|[가-힣]{2}(?<![시장단관초]점)(?:[점역궁]|타워|센터)(?=[은는의:*)\n]| [-(주위])"
)
_WHOSE = re.compile(rf"(?s).*(?:(?P<home>{_HOME})|(?P<place>{_PLACE}))")
_SENTENCE = re.compile(
    r"(?s).*(?:[a-z]{3}[.?!]\s|[다요][.?!]\s|\n(?![\W_]*(?:주소|위치|address|location)\W*$|\W*$))"
)
_OTHER_FIELD = re.compile(
    r"[^\n]*(?<!이름|상호|me|\*\*): *[^\s*][^\n]*\n"
)  # a line "Label: value" is no heading
_HOME_AFTER = re.compile(r"에서? ?(?:살|삽|거주)|으?로 (?:배송|이사|보내|배달|발송)")
_PLACE_AFTER = re.compile(r"\**에 (?:위치|자리|있)")
_IS_AT = re.compile(r"\b(?:is|are|sits|stands) at \**$")


def addresses(text: str, lower: str) -> Iterator[SensitiveValue]:
    """The street and the flat have a token each, so a judge can see that only the flat differs."""
    starts = set()
    for address in (*korean_addresses(text), *_western(text, lower)):
        certainty = _certainty(lower, address)
        if address.plain or certainty == Certainty.SURE:
            starts.add(address.street.start)
            yield from _findings(address, certainty)
    if "address" in lower or "street" in lower or " at " in lower:
        for label in _LABEL.finditer(lower):
            start, end = label.span("value")
            other = _NOT_POSTAL.search(lower, max(0, label.start() - 10), label.start())
            if not other and starts.isdisjoint(range(start, end)) and _may_be_address(text[start:end]):
                address = _with_rest(lower, start, end, True)
                yield from _findings(address, _certainty(lower, address))


def address_field(text: str, holds: str) -> list[SensitiveValue]:
    """A field named for an address holds one, also in a shape that is not known here."""
    lower = text.lower()
    certainty = Certainty.SURE if holds == "home" else Certainty.LIKELY
    if holds == "postcode":
        fits = re.fullmatch(rf"{_POSTCODE}|\d{{5}}-\d{{3}}|\d{{3}}-\d{{4}}|\d{{4}} ?[a-z]{{2}}", lower)
        return [SensitiveValue(0, len(text), "address", lower, certainty, part=True)] if fits else []
    if len(text) > 200 or HIDDEN in text:
        return []
    if re.fullmatch(_DOOR, lower):
        return [SensitiveValue(0, len(text), "address", _identity(lower), certainty, part=True)]
    if shaped := [*korean_addresses(text), *_western(text, lower)]:
        return [finding for address in shaped for finding in _findings(address, certainty)]
    if text.endswith("호") and (door := door_identity(text)) != lower:
        return [SensitiveValue(0, len(text), "address", door, certainty, part=True)]
    # Up to the house number's comma: the town stays readable, as it does in a sentence.
    street = re.match(r"[^\d]*\d+,?[^,\n]*" if text[:1].isdigit() else r"[^\d]*[^,\n]*", text)
    if street and _may_be_address(street[0]):
        return _findings(_with_rest(lower, 0, street.end(), True), certainty)
    if holds == "street" and re.fullmatch(r"[^\W\d_](?:[^\W\d_]|[ .'’-]){7,40}", text) and text[0].isupper():
        return [SensitiveValue(0, len(text), "address", _identity(lower), certainty, part=True)]
    return []


def _western(text: str, lower: str) -> Iterator[Address]:
    taken: set[int] = set()
    for match in _STREET.finditer(lower):
        if not _NO_STREET.search(match["words"] or ""):
            taken.update(range(*match.span()))
            words = text[match.start() : match.end()].split()
            yield _with_rest(lower, *match.span(), not any(word[0].islower() for word in words))
    for match in _CONTINENTAL.finditer(text) if any(sign in lower for sign in _SIGNS) else ():
        if taken.isdisjoint(range(*match.span("street"))):
            taken.update(range(*match.span()))
            address = _with_rest(lower, *match.span("street"), True)
            postcode = [Piece(*match.span("postcode"), match["postcode"])] if match["postcode"] else []
            yield Address(address.street, postcode or address.rest, True)
    for match in _NUMBERED.finditer(text):
        start, end = match.span()
        if start not in taken and (
            _POSTAL_END.match(text, end)
            or (
                _SENT_TO.search(lower, max(0, start - 40), start)
                and not any(map(TRADE_WORDS.fullmatch, match["words"].lower().split()))
            )
        ):
            yield _with_rest(lower, start, end, True)


def _with_rest(lower: str, start: int, end: int, plain: bool) -> Address:
    street, rest = Piece(start, end, _identity(lower[start:end])), []
    if flat := _FLAT.match(lower, end) or _FLAT_BEFORE.search(lower, max(0, start - 20), start):
        rest.append(Piece(*flat.span(1), _identity(flat[1])))
        end = max(end, flat.end())
    if postcode := _TOWN_AND_POSTCODE.match(lower, end):
        rest.append(Piece(*postcode.span(1), postcode[1]))
    return Address(street, rest, plain)


def _identity(lower: str) -> str:
    return " ".join(_SHORT.get(word, word) for word in re.findall(r"[^\s.,#]+", lower))


def _may_be_address(text: str) -> bool:
    """Words and a number, and no sentence: "the same as in 2020" has no capital."""
    has_number = re.search(r"(?<![\w.])\d{1,6}[^\W\d]?\b", text)
    return bool(
        has_number
        and " " in text
        and re.search(r"[^\W\d]{3}", text)
        and (text[0].isdigit() or not text[0].islower())
        and "@" not in text
        and "://" not in text
    )


def _certainty(lower: str, address: Address) -> Certainty:
    """The nearest telling word in the sentence decides. Under a heading, a line "Address:" belongs to it."""
    start = address.street.start
    end = max(each.end for each in (address.street, *address.rest))
    before = lower[max(0, start - 60) : start]
    if earlier := _SENTENCE.match(before):
        before = before[earlier.end() :]
    if other := _OTHER_FIELD.match(before):
        before = before[other.end() :]
    whose = _WHOSE.match(before)
    if _HOME_AFTER.match(lower, end) or (
        whose and (whose["home"] or (whose["place"] == "located" and re.search(_HOME, before)))
    ):
        return Certainty.SURE
    if whose or _PLACE_AFTER.match(lower, end) or _IS_AT.search(before):
        return Certainty.PUBLISHED
    return Certainty.LIKELY


def _findings(address: Address, certainty: Certainty) -> list[SensitiveValue]:
    return [
        SensitiveValue(each.start, each.end, "address", each.identity, certainty, each is not address.street)
        for each in (address.street, *address.rest)
    ]
