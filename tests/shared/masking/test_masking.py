import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracejury.masking import TOKEN, Masker

masker = Masker("a key")
seeded = settings(max_examples=120, derandomize=True, deadline=None, database=None)

# Built from parts, so that secret scanners do not take this file for a leak.
OPENAI_KEY = "sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8tUv"
AWS_KEY = "AKIA" + "Q7B3XK2M9ZP4LT6W"
JWT = "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjM0NTYifQ.c2lnbmF0dXJl"
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow0BAQEF\nAAOCAQ8AMIIB\n-----END RSA PRIVATE KEY-----"

# The value to be masked stands between « and ».
MASKED = {
    "email": [
        "메일은«kim.minsu+ir@example.co.kr»입니다",
        "Write to «o'brien@example.com».",
        "'«josé@example.es»'",
        "주소 «홍길동@example.com»",
        "https://example.com/?to=«kim%40example.com»&x=1",
        "**«kim@example.com»**",
    ],
    "phone": [
        "번호는«010-1234-5678»이에요",
        "«01012345678»로 보내 주세요",
        "«010 1234 5678» 3시에",
        "«010.1234.5678».",
        "«010 - 1234 - 5678»",
        "«０１０－１２３４－５６７８»",
        "«011-234-5678»",
        "(«02-534-8036»)",
        "«(02) 534-8036»",
        "«031)123-4567»",
        "Tel.«070-1234-5678»",
        "HP«010-1234-5678»",
        "전화번호 «025348036»",
        "«+82-10-1234-5678»",
        "«+82 (0)2 534 8036» 9시부터",
        "«+821012345678»",
        "«(415) 555-2671»",
        "«415-555-2671»x12",
        "«1-800-555-0199»",
        "«555.123.4567»",
        "«415 555 2671»",
        "«+1 (415) 555-2671»",
        "Call me at «4155552671».",
        "my phone number is «4155552671»",
        "«+44 20 7946 0958»",
        "«+33 1 42 68 53 00»",
        "«+49 (0)30 901820»",
        "«+8613812345678»",
        "Phone: «020 7946 0958»",
        "2026-10-26 «010-1234-5678»",
        "7,«01012345678»,35000",
        "주문 고객 «010-1234-5678»",
        "1.«010-1234-5678»",
        "user_«01012345678»",
        r"first line\n«010-1234-5678»",
        "| 본인 | «010-1234-5678» |",
    ],
    "card": [
        "«4111 1111 1111 1111» 12/28",
        "«4111111111111111»로 결제",
        "«5500-0000-0000-0004»",
        "«3782 822463 10005»",
        "«9410-1234-5678-9012»",
        "카드번호는 «1234 5678 9012 3456»입니다",
        "card number: «1234567890123456»",
        "The total was charged to «4111 1111 1111 1111».",
        "결제 금액은 «4111-1111-1111-1111»에서 나갑니다",
    ],
    "account": [
        "«110-123-456789»로 보내줘",
        "«123456-04-123456»",
        "«1002-123-456789» 50000원",
        "«3333-01-1234567»",
        "«302-1234-5678-91»",
        "잔액 조회 «110-123-456789»",
        "계좌번호는«12345678-01»입니다",
        "위탁계좌 «1234-5678-10»",
        "국민은행 «12345604123456»",
        "신한 «110123456789» 김하늘",
        "«110123456789» 계좌로",
        "계좌 «110 123 456789» 50000원",
        "**계좌번호**: «5512345601»",
        "계좌 잔액 알려줘 «110123456789»",
        "My account number is «000123456789».",
        "Acct #«12345678»",
        'log: {"accountNo": «12345678901», "n": 1',
        "«DE89 3704 0044 0532 0130 00»",
        "IBAN «BE68 5390 0754 7034» BIC GKCCBEBB",
        "«GB82WEST12345698765432»입니다",
    ],
    "resident": [
        "«900101-1234567»입니다",
        "«050315 - 4123456»",
        "«9001011234568»",
        "주민번호 «9001011234567»",
        "주민등록번호: «900101 1234567»",
        "SSN «123-45-6789»",
    ],
    "secret": [
        f"키는«{OPENAI_KEY}»입니다",
        f"«{AWS_KEY}»",
        f"token «{JWT}»",
        f"«{PEM}»",
        "Authorization: Bearer «abc123def456ghi».",
        "https://example.com/v1?serviceKey=«a1B2c3D4e5F6%2Bg7»&page=1",
        "OPENDART_API_KEY=«0123456789abcdef0123»",
        "비밀번호는 «hunter2!»입니다",
        "token=«abcd1234efgh5678»",
        "my password is «hunter2».",
        "postgres://app:«s3cret»@db.example.com/app",
    ],
}

UNTOUCHED = [
    "삼성전자(005930) 106,800원, 시가총액 632215600000000원",
    "시가총액 4111111111111111",
    "$4111111111111111",
    "4111111111111111원",
    "계좌 잔액은 1234567890원입니다",
    "계좌에 123456789원이 있습니다",
    "계좌로 50000000 보내줘",
    "account balance: 1234567890",
    "Your account has 12345678 points",
    "Your account was opened on 2024-05-15.",
    "계좌 개설일 20240515",
    "기업은행 시가총액 16512345678900",
    "삼성증권 75000 76100 74800",
    "카드 결제 금액 1234567890123",
    "외국인 순매수 +12345678901",
    "+1234567890",
    "+12345678.90",
    "KRW-BTC 130512000 KR7005930003 US0378331005",
    "2026-10-26T14:59:59.999+09:00",
    "2026-10-26 14:59:59 +0900",
    "20261026 20261026145959 1766145600913 1701011234567 1766145600",
    "2021 2022 2023 2024",
    "2021-2022-2023-2024",
    "4000 4100 4200 4900",
    "37.4966332657545, 127.026914121286",
    "+37.4966332657545",
    "0.01012345678",
    "주문번호 20261026-0001234",
    "order 2026-1026-0001-2345",
    "order id 4111111111111111",
    "Order #112-1234567-1234567",
    "ORD-415-555-2671",
    "+3 2025-12-19",
    "종가 200 300 4000",
    "계좌 수익 1234567890",
    "account value: 1234567890",
    "Account summary: 12500431",
    "call option 123456789",
    "송장번호 1234-5678-9012",
    "사업자등록번호 124-81-00998",
    "법인등록번호 130111-0006246",
    "ISBN 978-89-364-3412-0 9788936434120",
    "tr-4111111111111111abcdef0123456789",
    "550e8400-e29b-41d4-a716-446655440000",
    "12345678-1234-1234-1234-123456789012",
    "operational-daily-1026-031500",
    "https://news.example.com/article/4111111111111111",
    "https://example.com/sk-hynix-third-quarter-earnings-2026",
    "risk-adjusted-Return5-over-the-long-term",
    "192.168.100.1234 10.200.100.250",
    "고객센터 1588-1234",
    "credit_card_4421486 gift_card_12345678",
    "logo@2x.png react@18.2.0 git@github.com:a/b.git @kim",
    "The password is incorrect. Bearer bonds are rare. Basic economy.",
    "api_key=YOUR_API_KEY_123",
    "max_tokens: 10000000",
    "비밀번호는 8~20자입니다",
    "Basic 12000KRW",
]


@pytest.mark.parametrize(
    ("kind", "marked"), [(kind, text) for kind, texts in MASKED.items() for text in texts]
)
def test_the_value_becomes_a_token_and_its_surroundings_stay(kind, marked):
    before, value, after = re.split("[«»]", marked)
    masked = masker.text(before + value + after)
    assert re.fullmatch(rf"{re.escape(before)}\[{kind}:[a-z]+\]{re.escape(after)}", masked), masked
    assert masker.text(masked) == masked


@pytest.mark.parametrize("text", UNTOUCHED)
def test_amounts_dates_and_ids_are_not_touched(text):
    assert masker.text(text) == text


@pytest.mark.parametrize(
    "spellings",
    [
        ["010-1234-5678", "01012345678", "+82 10 1234 5678", "+82 (0)10-1234-5678", "82-10-1234-5678"],
        ["(415) 555-2671", "+14155552671", "1-415-555-2671", "phone 14155552671"],
        ["Kim@Example.com", "kim@example.com"],
        ["4111 1111 1111 1111", "4111-1111-1111-1111", "4111111111111111"],
        ["110-123-456789", "계좌 110123456789"],
        ["821-12-345678", "계좌 82112345678"],
        ["DE89 3704 0044 0532 0130 00", "DE89370400440532013000"],
    ],
)
def test_one_value_gives_one_token_however_it_is_written(spellings):
    assert len({TOKEN.search(masker.text(text))[0] for text in spellings}) == 1


def test_tokens_and_the_fingerprint_depend_on_the_key():
    other = Masker("another key")
    assert (
        masker.text("010-1234-5678") == Masker("a key").text("010-1234-5678") != other.text("010-1234-5678")
    )
    assert masker.text("010-1234-5678") != masker.text("010-1234-5679")
    assert masker.fingerprint == Masker("a key").fingerprint != other.fingerprint


def test_one_word_names_a_whole_list():
    assert TOKEN.sub("#", masker.text("계좌: 5512345601, 5512345602 및 5512345603")) == "계좌: #, # 및 #"


def test_a_fields_name_says_what_its_number_is():
    kept = {"account_balance": 1234567890, "market_cap": 4111111111111111, "order_id": "4111111111111111"}
    kept |= {"call_id": "1234567890", "token": "1000SATS", "total_tokens": 12345678, "phone_verified": True}
    kept |= {"account_value": 1234567890, "mobile": 125000321}
    hidden = {"account_no": 12345678901, "CANO": "50123456", "mobilePhone": 1012345678.0, "password": "tiger"}
    hidden |= {
        "card": {"number": "1234567890123456"},
        "phones": ["4155552671"],
        "계좌번호": "2026102601",
        "acct": "U1234567",
        "api_key": "letters",
    }
    masked = masker.value(kept | hidden)
    assert {name: masked[name] for name in kept} == kept
    assert not re.search(r"\d|tiger", json.dumps([masked[name] for name in hidden]))


@pytest.mark.parametrize("separator", [" | ", ",", "\t"])
def test_a_columns_heading_names_every_number_under_it(separator):
    rows = [
        ["name", "계좌번호", "balance"],
        ["kim", "5512345601", "1234567891"],
        ["lee", "5512345602", "1234567892"],
    ]
    table = "\n".join(map(separator.join, rows))
    assert TOKEN.sub("#", masker.text(table)) == re.sub(r"55\d{8}", "#", table)


def test_keys_and_json_inside_strings_are_masked_and_stay_json():
    reply = json.dumps(
        {"kim@example.com": json.dumps({"account_no": 12345678901, "메모": "계좌 5512345601"})}
    )
    ((key, inner),) = json.loads(masker.text(reply)).items()
    assert TOKEN.fullmatch(key)
    assert TOKEN.sub("#", inner) == '{"account_no": "#", "메모": "계좌 #"}'


def test_json_with_nothing_to_mask_keeps_its_spelling():
    assert masker.text('{"price":1.10,\n"name":"\\uac00"}') == '{"price":1.10,\n"name":"\\uac00"}'


def test_a_repeated_key_hides_nothing():
    assert "@" not in masker.text('{"to": "kim@example.com", "to": "nobody"}')


def test_a_number_named_in_one_place_is_masked_where_it_stands_bare():
    masked = masker.value(
        {"answer": "12345678901입니다", "to": 12345678901, "reply": {"account_no": 12345678901}}
    )
    assert masked["answer"] == masked["reply"]["account_no"] + "입니다" == masked["to"] + "입니다"


def test_deep_nesting_inside_a_string_is_still_masked():
    assert "@" not in masker.text("[" * 700 + '"kim@example.com"' + "]" * 700)


def digits(count):
    return st.text("0123456789", min_size=count, max_size=count)


korean_words = st.text("가나은는이를로입니다 ,.()\n", max_size=8)
fragments = st.sampled_from(
    [re.split("[«»]", text)[1] for texts in MASKED.values() for text in texts]
    + [
        "계좌 ",
        "전화 ",
        "order ",
        "card ",
        "password=",
        "Bearer ",
        " ",
        ", ",
        "-",
        "@",
        "1234",
        "5512345601",
        "원",
    ]
    + ['"', "[", "]", "\\n", "a", ".", "은행", "[phone:abcdefghij]"]
)


@seeded
@given(digits(4), digits(4), st.sampled_from(["", "-", " ", "."]), korean_words, korean_words)
def test_no_mobile_number_survives_in_korean_text(middle, last, gap, before, after):
    masked = masker.text(before + gap.join(["010", middle, last]) + after)
    assert masked == before + masker.text(f"010-{middle}-{last}") + after
    assert not re.search(r"\d", masked)


@seeded
@given(
    st.integers(1, 10**17), st.sampled_from(["{}원", "{:,}", "${}", "{}.25", "시가총액 {}", "계좌에 {:,}원"])
)
def test_no_amount_is_touched(amount, form):
    assert masker.text(form.format(amount)) == form.format(amount)


@seeded
@given(st.uuids(), st.datetimes(), st.floats(-180, 180))
def test_no_id_time_or_coordinate_is_touched(uuid, moment, degrees):
    text = f"{uuid} tr-{uuid.hex} at {moment}, {moment.isoformat()} near {degrees}"
    assert masker.text(text) == text


@seeded
@given(
    st.recursive(
        fragments | st.integers() | st.floats(),
        lambda inner: (
            st.lists(inner)
            | st.dictionaries(
                st.sampled_from(["name", "dob", "columns", "rows", "field", "value", "pin", "address"]), inner
            )
        ),
        max_leaves=12,
    )
)
def test_any_json_value_keeps_its_shape(value):
    masked = masker.value([value])[0]
    assert not isinstance(value, list | dict) or (type(masked), len(masked)) == (type(value), len(value))


@seeded
@given(st.lists(fragments, max_size=8).map("".join))
def test_masking_twice_changes_nothing(text):
    once = masker.text(text)
    assert masker.text(once) == once
