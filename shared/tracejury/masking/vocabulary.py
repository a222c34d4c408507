"""Word lists that tell a person's name from other words, and a Korean region from other nouns."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Offices that make a person's name and birth date news. For text in lower case.
PUBLIC_FIGURE = re.compile(
    r"대통령|총리|장관|의원|총재|회장|의장|대표이사|창업자|선수|감독|배우(?!자)|가수|작가"
    r"|저자|방송인|개그맨|아나운서"
    r"|\b(?:president|senator|minister|chair(?:man|woman)?|ceo|cfo|director|executive"
    r"|officer|founder|actor|actress|singer|author)\b"
)

# Words that end a name, or stand before one without being part of it.
NOT_NAMES = _words("""
    a about account address admin after again agent ai all already also am and anonymous any are as
    assistant at available be because before being birth both but by bye call calling can cancel changed
    chatgpt claude client contact correct could customer date dear details did different dob does dr email
    everyone false female first folks for friend from full good goodbye got great guest guys has have hello
    here hey hi holder how i i'd i'll i'm id if in incorrect info information invalid is it it's its just
    last listed looking madam male me member miss missing misspelled mr mrs ms my myself na name new no
    none not now null number of ok okay on or our passenger passengers passport patient phone please really
    recipient redacted required same sent should sir so sorry speaking spelled spelt status still string
    sure team test thank thanks that that's the their there they this to too total true type unknown user
    valued very was we welcome what when where which who why with world would wrong yes you your
""")

# With one of these, a row of capitalised words is a firm, a product or a place.
NOT_PEOPLE = _words("""
    agency air airlines airport airways america american associates auto bakery bank bar basic brokerage
    business cafe capital card care center centre checking city clinic club co coffee college company corp
    corporation credit debit deposit depot diner eats economy electric electronics energy etf exchange
    express finance financial foods foundation fund global gmbh gold grill group growth holdings hospital
    hotel inc income index industries institute insurance international investment investments ira kitchen
    limited llc llp loan ltd management market markets mart mobile mortgage motors national partners
    pharmacy pizza plan platinum plc plus portfolio premium prime restaurant retirement rewards savings
    school schwab securities service services shop silver solutions standard station store street support
    systems tech technologies trust united university utilities visa wallet
""")

# A "client", a "driver" or an "owner" may be a program. These name one, or where it runs, and no person.
SOFTWARE = _words("""
    aiohttp android aos api app axios backend batch bot browser chatbot chrome chromium cli console cron curl
    dashboard desktop discord extension firefox frontend gateway http httpx ios ipad ipados iphone
    javascript jdbc kakaotalk kiosk linux macos mcp mobile nodejs okhttp pc platform plugin postman prod
    production pwa python router sandbox scheduler sdk server staging tablet telegram typescript vscode
    web webapp webview website whatsapp widget windows
    안드로이드 아이폰 아이패드 모바일 웹 앱 모바일앱 모바일웹 태블릿 데스크톱 데스크탑 키오스크 카카오톡 챗봇
    브라우저 크롬 사파리 윈도우 홈페이지
""")
# These are surnames too, so they are programs only when they are all that a client is called.
CLIENTS = _words("cursor edge flutter java line node opera react safari slack teams")

# Words of headings, fees and products, which stand after "customer" or "booking for" as a name would.
TRADE_WORDS = re.compile(
    r"\w{3,}(?:tions?|sions?|ments?|ity|ities|ances?|ences?|ness|ship|ible|able|ing|ives?|ics)|"
    r"(?:asset|bag|baggage|base|benefit|bonus|cabin|charge|churn|class|code|copy|cost|count|cover|data|day|desk"
    r"|discount|duty|early|extra|factor|fare|fee|flex|flight|form|free|guide|help|history|item|late|level"
    r"|life|lifetime|list|load|lounge|loyalty|main|meal|mile|net|night|note|offer|order|pass|point|policy|portal"
    r"|price|profile|program|rate|record|refund|report|return|revenue|review|right|risk|room|rule|safety|sale"
    r"|saver|score|seat|success|suite|summary|tax|term|ticket|tier|time|traffic|travel|trip|value|week|year"
    r"|yield|(?:mon|tues|wednes|thurs|fri|satur|sun)day|next|los|las|san|north|south|east|west)s?"
)

# Names that are also everyday words. They are masked again only beside the rest of the name.
ALSO_WORDS = _words("""
    an april august bill black blue brown cash chase day do go grant gray green he hope june long love
    march mark max may page price rich rose so summer sun white will young
""")

# Words that have the shape of a Korean name, or stand where one is expected.
KOREAN_NOUNS = _words("""
    반가운 고마운 마지막 소유주 고용주 공모주 우선주 성장주 기대수 국제선 고정비 유지비 정상화 주소지
    성수기 오리온 이상해 정중하 안정성 고인은 한도설 장기수 정기예 신용정 신규예 전세자 서명은 성명은
    조건은 인정은 구성은 변경은 안정은 본인 고객 미상 없음 성명 이름 정보 주소 확인 변경 입력 조회 오류
    한글 영문 기재 소속 전화 연락처 명의 예금주 홍보 미입력 미확인 비공개 익명 서명 구분 유형 나이 성별
    금액 은행 계좌 법인 개인 기업 주민번호 전화번호
""")

PROVINCES = _words("""
    서울 부산 대구 인천 광주 대전 울산 세종 경기 강원 충북 충남 전북 전남 경북 경남 제주 충청북 충청남
    전라북 전라남 경상북 경상남
""")

# Cities, and the districts of the largest ones, without their 시 or 구.
TOWNS = _words("""
    수원 성남 고양 용인 부천 안산 안양 남양주 화성 평택 의정부 시흥 파주 김포 광명 군포 하남 오산 이천 안성
    의왕 양주 구리 포천 여주 동두천 과천 춘천 원주 강릉 동해 태백 속초 삼척 청주 충주 제천 천안 공주 보령
    아산 서산 논산 계룡 당진 전주 군산 익산 정읍 남원 김제 목포 여수 순천 나주 광양 포항 경주 김천 안동
    구미 영주 영천 상주 문경 경산 창원 진주 통영 사천 김해 밀양 거제 양산 서귀포 종로 중 용산 성동 광진
    동대문 중랑 성북 강북 도봉 노원 은평 서대문 마포 양천 강서 구로 금천 영등포 동작 관악 서초 강남 송파
    강동 동 서 남 북 해운대 수영 부산진 동래 사하 금정 연제 사상 영도 수성 달서 연수 남동 부평 계양 미추홀
    유성 대덕 광산 분당 수정 중원 일산동 일산서 덕양 수지 기흥 처인 영통 팔달 권선 장안
""")
