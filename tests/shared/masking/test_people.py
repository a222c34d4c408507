"""Names, addresses, birth dates and documents in one text or record. Values to mask stand between « and »."""

import json
import re

import pytest

from tracejury.masking import TOKEN, Masker

masker = Masker("a key")

MASKED = {
    "name": [
        "«김민수» 고객님의 예수금은 1,250,000원입니다",
        "안녕하세요, «박서연»님. 무엇을 도와드릴까요?",
        "«홍길동» 고객님, 반갑습니다",
        "I'm «Priyanka» «Deshmukh», and my card was declined",
        "예금주: «남궁하늘»",
        "제 이름은 «최지은»이에요",
        "«이영희»에게 10만원 보내줘",
        "수취인 «정다은», 금액 50,000원",
        "**성명**: «한가람»",
        "My name is «Fatima» «Johnson» and I need help.",
        "my name is «john» «smith»",
        "Hi, this is «Tunde» «Bakare».",
        "Cancel the booking for «Maria» «Santos», and check «John» «Reyes»'s balance",
        "Add «Irenke» «Soros» as a beneficiary",
        "Thank you, «Mia». Which flight?",
        "Dear Ms. «Okafor», your claim is open.",
        "- **Passenger Name:** «Noah» «Muller»",
        "Please transfer $500 to «Sarah» «O'Connor» today",
        "Error: customer «Raj» «Patel» was not found",
        "Hi, «Thandiwe» «Mokoena» here. Last name «Kowalczyk», and my surname is «Okeke».",
        "This is «Bartholomew» «Quigley», I need help.\n\nRegards,\n«Hannelore» «Fitzwilliam»",
        "Passenger «Kaito» «Morimoto» was added. The booking is in the name of «Idris» «Elmi».",
        "Sure, «Desmond», you received $40 from «Lorena» «Vega».",
        "Travellers: «Aurelio» «Conti» and «Bettina» «Conti», Economy Class",
        "i am «sanjay» «gupta» and need a refund",
        "Dr. «Ferdinand» «Achebe», your seat is 4A.",
        "| 고객명 | 잔액 |\n|---|---|\n| «오하람» | 5,000원 |",
    ],
    "address": [
        "배송지는 «서울특별시 마포구 양화로 45», «메세나폴리스 101동 2203호»입니다",
        "«경기 성남시 분당구 정자동 178-1»로 보내주세요",
        "«부산 해운대구 해운대해변로298번길 24»",
        "«충남 홍성군 홍북읍 신경리 553»",
        "집이 «한빛아파트 104동 702호»예요",
        "I live at «742 Evergreen Terrace», Springfield, OR «97477».",
        "Ship it to «1200 N. Lake Shore Dr», «Apt 4B», Chicago",
        "«Flat 3», «27 Baker Street», London «NW1 6XE»",
        "my address is «55 elm street»",
        "My new address is «Hauptstraße 5», Berlin",
        "«PO Box 1182»",
        "Deliver to «19 Rue Lepic», «75018» Paris, or to «Calle Mayor 12», Madrid",
        "I moved to «Kastanienallee 47», «10435» Berlin",
        "It was left at «350 Sycamore Loop». The other is «7 Orchard Rise», Bristol «BS8 2LR».",
    ],
    "birth": [
        "생년월일은 «1990년 4월 5일»입니다",
        "«900405»생이에요",
        "환자(M/«1958-11-04»)",
        "DOB: «04/25/1990»",
        "My date of birth is «April 5th, 1990».",
        "I was born on «5 April 1990»",
        "주민번호 «900405»-1******",
    ],
    "passport": [
        "«M12345678»로 예약했어요",
        "여권번호 «M123A4567»",
        "국적  여권\n중국  «E98765432»",
        "My passport number is «548213907».",
    ],
    "licence": ["«11-19-384756-02»", "«경기 22-114455-08»", "Driver's license: «D123-4567-8901»"],
    "phone": [
        "Phone: «467 3395»",
        "call me on «01.84.17.61.18»",
        "«020 7946 0958» (home)",
        "Dial «4155552671»",
    ],
    "secret": [
        "password: «SummerRain»",
        "my password is «tiger».",
        "PIN: «4821»",
        "invalid password '«Tr0ub4dor»'",
        "<password>«sunshine»</password>",
        "비밀번호 «4821»이요",
    ],
}
READABLE = [
    "이재용 회장은 이창용 총재와 만났습니다. 손흥민 선수에게 상금을 보냈습니다.",
    "소중한 고객님, 신규 고객님과 우수 고객님께 안내드립니다. 고객 정보는 안전합니다.",
    "고객 문의가 많습니다. 고객 신용도와 회원 이용권, 사장님, 부회장님, 이용자님.",
    "문학상에 빛나는 김영하의 신작",
    "배우 정우성 씨는 1973년 3월 20일생입니다.",
    "삼성전자 본사는 경기도 수원시 영통구 삼성로 129입니다.",
    "경복궁은 서울 종로구 사직로 161에 있습니다.",
    "1. 스타벅스 강남점\n   - 주소: 서울 강남구 강남대로 390",
    "서울 강남구 역삼동 3개 단지, 종로 3가역 2호선, 매수시 시장가로 100주, 서울 기준으로 3",
    "Warren Buffett was born on August 30, 1930. Mr. Powell said that rates would hold.",
    "The Empire State Building is located at 350 Fifth Avenue, New York.",
    "Visit our branch at 200 Park Avenue, Suite 1700.",
    "Customer Acquisition Cost rose. Dear Customer, thank you, again. Name: Premium Savings",
    "A 500 GB Hard Drive, a 5 minute drive, 3 Wall Street analysts and 2 Supreme Court justices",
    "Customer Lifetime Value is up. Passenger Load Factor is 85%. The booking is under Flexible Fare rules.",
    "This is Apple Pay, not a card. Sure, Tuesday works. Dr. Martens boots. You received $4 from Blue Apron.",
    "We moved to Windows 11, ship via FedEx 2 days later, and deliver to 48 States.\nThanks,\nCustomer Care",
    "Wells Fargo's account fees. Transfer $500 to Wells Fargo.",
    "IP address: 10.0.0.1. Your email address is not in 2 systems.",
    "주문번호 M12345678, MIT license 2024, passport fee 53000원",
    "iPhone 4768869376, black dial 9408160950, phone case (5855700373)",
    "Password: required. Reset your password: Go to Settings. Your password is expired.",
]


def hidden(value):
    return TOKEN.sub("#", json.dumps(masker.value(value), ensure_ascii=False))


@pytest.mark.parametrize(("kind", "marked"), [(kind, text) for kind in MASKED for text in MASKED[kind]])
def test_the_value_becomes_a_token_and_its_surroundings_stay(kind, marked):
    masked = masker.text(re.sub("[«»]", "", marked))
    assert re.sub(rf"\[{kind}:[a-z]+\]", "#", masked) == re.sub("«.*?»", "#", marked)
    assert masker.text(masked) == masked


@pytest.mark.parametrize("text", READABLE)
def test_public_figures_places_and_plain_words_stay_readable(text):
    assert masker.text(text) == text


@pytest.mark.parametrize(
    "spellings",
    [
        ["서울특별시 강남구 테헤란로 152", "서울 강남구 테헤란로152", {"address": "테헤란로 152"}],
        ["975 Sunset Drive", "975 Sunset Dr.", {"address1": "975 SUNSET DRIVE"}],
        ["생년월일 900405", "DOB April 5, 1990", {"dob": "1990-04-05"}, {"birth_date": 19900405}],
        ["김민수 고객님", {"cust_nm": "김민수"}],
        ["Hi Mia,", {"first_name": "MIA"}],
    ],
)
def test_one_value_gives_one_token_however_it_is_written(spellings):
    assert len({TOKEN.search(str(masker.value(each)))[0] for each in spellings}) == 1


def test_a_birth_date_written_day_first_keeps_its_token():
    masked = masker.value({"dob": "1985-09-03", "answer": "Date of birth: 03/09/1985"})
    assert masked["answer"].endswith(masked["dob"])


def test_a_companys_officers_and_address_stay_readable():
    officers = [{"name": "Tim Cook", "birth_date": "1960-11-01"}]
    profile = {
        "website": "a.example",
        "sector": "IT",
        "employees": 9,
        "address": "1 Park Way",
        "officers": officers,
    }
    assert masker.value(profile) == profile


def test_two_flats_in_one_building_differ_only_in_the_flat():
    old, new = (TOKEN.findall(masker.text(f"123 Elm Street, Suite {door}")) for door in (640, 641))
    assert old[0] == new[0]
    assert old[1] != new[1]


@pytest.mark.parametrize(
    "record",
    [
        {"travelers": [{"fname": "Xiomara", "lname": "Quispe"}], "pax": [{"name": "QUISPE/INTI"}]},
        {"shipping": {"name": "Xiomara Quispe", "address1": "Wexcombe gate 5"}},
        {"creditor": {"name": "Xiomara Diallo"}, "debtorName": "Lucien Quispe"},
        {"embossed_name": "XIOMARA T QUISPE", "mailing": {"line1": "88 Wexcombe Quay"}},
        {"customer": {"house_number": "221", "street_name": "Wexcombe Row"}},
    ],
)
def test_a_banks_airlines_or_shops_record_loses_its_names_and_street(record):
    assert not re.search("(?i)xiomara|quispe|wexcombe", hidden(record))


def test_a_field_called_name_is_a_persons_only_in_a_persons_record():
    order = {
        "user_id": "u1",
        "tier": "gold",
        "city": "Austin",
        "name": "Priya Natarajan",
        "items": [{"name": "Smart Watch", "price": 381}],
        "holdings": [{"name": "오리온", "qty": 3}],
        "branch": {"name": "Union Square", "address": "4 Irving Place"},
        "plan": {"name": "Frequent Flyer"},
    }
    assert hidden(order) == json.dumps(order | {"name": "# #"}, ensure_ascii=False)


@pytest.mark.parametrize(
    "reply",
    [
        {"columns": ["name", "account_no", "balance"], "rows": [["김민수", 5512345601, 70]]},
        {
            "columns": [{"name": "고객명"}, {"name": "계좌번호"}, {"name": "잔액"}],
            "data": [["김민수", "5512345601", 70]],
        },
        [["name", "account_no", "balance"], ["김민수", "5512345601", 70]],
        [{"field": "account_no", "value": "5512345601"}, {"field": "balance", "value": 70}],
        [["account_no", "5512345601"], ["balance", 70]],
        "[{'field': 'account_no', 'value': '5512345601'}, {'balance': 70, 'customer_name': '김민수'}]",
        'HTTP 409: {"field": "account_no", "value": 5512345601, "balance": 70}',
        '{"note": "\\uae40\\ubbfc\\uc218 \\uace0\\uac1d\\ub2d8 70", "cut',
        {"number": 4111111111111111, "balance": 70},
    ],
)
def test_a_value_is_named_in_any_layout_of_a_record(reply):
    assert not re.search(r"김민수|uae40|\d{10}", hidden(reply))
    assert "70" in hidden(reply)
