"""The rows of financial statements by their usual headings, and the measures that are made of them."""

from tracejury.scorers.grounding.unshown.operations import cue

ROWS = {
    # Some PDF readers drop the spaces.
    name: cue(rf"[\Wㆍ]*(?:[Ⅰ-ⅩIVX\d]+\. )?(?:total |consolidated )?(?:{heading})".replace(" ", " ?"))
    for name, heading in {
        "sales": r"(?:net |operating )*(?:sales|revenues?)\b|매출액?$|영업수익|수익\(매출",
        "cost": r"costs? of (?:sales|revenue|goods|products|merchandise)|merchandise costs"
        r"|costs and exp|매출원가",
        "gross": r"gross (?:profit|margin)|매출총이익",
        "ebit": r"operating (?:\(loss\) )?(?:income|profit|earnings|loss)"
        r"|(?:income|earnings|loss).{0,9} from operations|영업이익",
        "overheads": r"selling,? general|판매비",
        "depreciation": r"depreciation|amortization|.*상각비",
        "interest": r"interest (?:and debt )?expense|finance costs|이자비용|금융비용",
        "pretax": r".{0,8}(?:income|earnings|profit).{0,40} before.{0,30} tax|법인세.*차감전",
        "tax": r"income tax(?:es$| expense| provision)|provision.{0,12} for (?:income )?tax|법인세비용$",
        "profit": r"net (?:\(loss\) )?(?:income|earnings|profit|loss)(?!.*(?:per |to non))|당기순이익",
        "cash": r"cash and|cash$|현금및",
        "securities": r"short.term investments|marketable securities|단기금융",
        "receivables": r"(?:trade |accounts )*receivables?\b|매출채권",
        "inventory": r"(?:merchandise )?inventor|재고자산",
        "prepaid": r"prepaid",
        "current_assets": r"current assets|유동자산",
        "property": r"(?:net )?property|유형자산$",
        "intangibles": r"goodwill|(?:other )?intangible|무형자산$",
        "assets": r"assets$|자산총계",
        "payables": r"(?:trade |accounts )+payable|매입채무",
        "current_liabilities": r"current liabilities|유동부채",
        "short_debt": r"(?:short.term|current (?:portion|maturities) of).{0,12} (?:debt|borrowings)"
        r"|commercial paper|(?:loans and )?notes payable|단기차입금|유동성",
        "debt": r"(?:(?:long.)?term )?(?:debt|borrowings)\b|장기차입금|사채",
        "liabilities": r"liabilities$|부채총계",
        "equity": r"(?:.{0,40}(?:stock|share)holders.? )?equity$|자본총계",
        "operations": r"(?:net )?cash.{0,30} (?:operating activities|operations)|영업활동.*현금",
        "capex": r"capital (?:expenditures|spending)|유형자산의? ?취득"
        r"|(?:purchases? of|additions to|payments for).{0,24} (?:property|equipment)",
        "dividends": r"(?:cash |payments? (?:of|for) )?dividends(?!.*per )|배당금",
        "shares": r"(?:weighted.average|diluted|(?:common )?shares).{0,30}(?:shares|outstanding)|diluted$",
        "buybacks": r"(?:re)?purchases? of.{0,12} (?:stock|shares)|(?:share|stock) repurchases|자기주식",
    }.items()
}
IN_PARTS = ("depreciation", "intangibles", "short_debt", "debt")  # may take up two rows
OF_SALES = cue(r"margin|of (?:net |total )?(?:sales|revenue)|매출액? ?대비|(?:이익|원가|비)[률율]|마진")

_QUICK = [
    "current_assets - inventory",
    "current_assets - inventory - prepaid",
    "cash + receivables",
    "cash + securities + receivables",
]
_OWED = ["liabilities", "assets - equity", "debt", "debt + short_debt"]
_DIO, _DSO = "held(inventory) / cost * 365", "held(receivables) / sales * 365"
_DPO = ["held(payables) / cost * 365", "held(payables) / (cost + change(inventory)) * 365"]
# What a measure is called, and each usual way to work it out. Any of the amounts may be divided by another.
MEASURES = [
    (cue(name), ways)
    for name, *ways in [
        (r"current ratio|working capital ratio|유동비율", "current_assets / current_liabilities"),
        (r"quick ratio|acid.test|당좌비율", *(f"({each}) / current_liabilities" for each in _QUICK)),
        (r"cash ratio", "cash / current_liabilities", "(cash + securities) / current_liabilities"),
        (r"cash flow ratio", "operations / current_liabilities"),
        (r"\bROA(?![a-z])|return on (?:average |total )?assets|총자산순?이익률", "profit / held(assets)"),
        (r"\bROE(?![a-z])|return on (?:average )?equity|자기자본순?이익률", "profit / held(equity)"),
        (r"debt.to.equity|D/E|부채비율", *(f"({each}) / equity" for each in _OWED)),
        (
            r"debt.{0,30} capital\b",
            "(debt + short_debt) / (debt + short_debt + equity)",
            "debt / (debt + equity)",
        ),
        (r"equity ratio|자기자본비율", "equity / assets"),
        (r"(?<!fixed.)asset turnover|총자산회전", "sales / held(assets)"),
        (r"capital.intensi", "assets / sales", "capex / sales", "property / assets"),
        (r"(?:fixed.asset|PP&E) turnover", "sales / held(property)"),
        (r"inventory turn|turn\w* (?:\w+ ){0,2}inventory|재고자산 ?회전", "cost / held(inventory)"),
        (r"receivables? turn|매출채권 ?회전", "sales / held(receivables)"),
        (r"payables? turn", "cost / held(payables)"),
        (r"\bDIO\b|days (?:of |in )?inventory|inventory days|재고.*일수|\A(?=.*\d days).*inventory", _DIO),
        (r"\bDSO\b|days sales|\A(?=.*\d days).*(?:collect|receivable)", _DSO),
        (r"\bDPO\b|days payable|\A(?=.*\d days).*(?:supplier|payable)", *_DPO),
        (r"\bCCC\b|conversion cycle", *(f"{_DIO} + {_DSO} - {each}" for each in _DPO)),
        (r"interest cover|이자보상", "ebit / interest"),
        (r"tax rate|세율", "tax / pretax"),
        (r"payout|배당성향", "dividends / profit"),
        (r"retention|retain", "(profit - dividends) / profit", "profit - dividends"),
        (r"(?:FCF|cash ?flow) conversion", "(operations - capex) / profit"),
        (r"gross (?:profit|margin)|매출총이익", "gross", "sales - cost"),
        (r"operating (?:income|profit|margin)|\bEBIT(?![a-z])|영업이익", "ebit"),
        (r"EBITDA", "ebit + depreciation", "profit + tax + interest + depreciation"),
        (r"EBITDA (?:less|minus|-) cap", "ebit + depreciation - capex"),
        (
            r"net (?:income|profit|margin|earnings|loss)|lost money|(?<!gross )(?<!ing )profit margin|순이익",
            "profit",
        ),
        (r"pre.?tax (?:income|profit|earnings)", "pretax"),
        (r"COGS|cost of (?:goods|sales)|원가", "cost"),
        (r"change in inventor", "change(inventory)", "cost + change(inventory)"),
        (r"SG&A|판관비", "overheads"),
        (r"interest", "interest"),
        (r"capex|capital (?:expenditure|spending)|설비 ?투자", "capex"),
        (r"operating cash|cash (?:flow )?from operati|\bOCF(?![a-z])|영업 ?현금", "operations"),
        (r"free cash|\bFCF(?![a-z])|잉여 ?현금", "operations - capex"),
        (
            r"net debt|net of cash|순차입",
            "debt - cash",
            "debt + short_debt - cash",
            "debt + short_debt - cash - securities",
        ),
        (r"debt|borrowings|leverage|차입금", "debt + short_debt", "debt"),
        (
            r"working capital|운전자본",
            "current_assets - current_liabilities",
            "receivables + inventory - payables",
        ),
        (r"(?:quick|liquid) assets|당좌자산", *_QUICK),
        (
            r"return\w* (?:\S+ ){0,4}to (?:share|stock)holders|shareholder returns|주주 ?환원",
            "dividends + buybacks",
        ),
        (r"tangible (?:book|equity|net)", "equity - intangibles"),
        (r"equity|book value", "equity"),
        (r"intangibles", "intangibles"),
        (r"(?-i:\bA/?R\b)", "receivables"),
        (r"(?-i:\bA/?P\b)", "payables"),
        (r"dividend|배당금", "dividends"),
        (r"buyback|repurchas", "buybacks"),
        (r"PP&?N?E|fixed assets", "property"),
        (r"share count|shares outstanding|diluted shares", "shares"),
        (r"(?:total|of|of the|of its) assets|총자산", "assets"),
        (r"revenue|sales|top.?line|매출", "sales"),
    ]
]
