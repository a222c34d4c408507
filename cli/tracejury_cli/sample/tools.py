"""The sample agent's tools, over invented companies and customers."""

import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

Record = dict[str, Any]


@cache
def market() -> dict[str, list[Record]]:
    data: dict[str, list[Record]] = json.loads(files(__package__).joinpath("market.json").read_text("utf-8"))
    return data


class ToolError(Exception):
    """Becomes `ok: false` inside a call that succeeded, as many real tools report failure."""


def _company(name: str) -> Record:
    for company in market()["companies"]:
        if name.lower() in (company["ticker"], *map(str.lower, company["name"].values())):
            return company
    raise ToolError("UNKNOWN_COMPANY", f"No listed company is named {name}.")


def get_quote(company: str) -> Record:
    found = _company(company)
    return {"currency": "KRW"} | {
        name: found[name] for name in ("ticker", "price", "previous_close", "volume")
    }


def get_fundamentals(company: str) -> Record:
    found = _company(company)
    return {
        "ticker": found["ticker"],
        "market_cap": {"value": found["market_cap"], "unit": "억원"},
        "per": found["per"],
        "sector_per": found["sector_per"],
    }


def get_dividend(company: str) -> Record:
    found = _company(company)
    if found["dividend"] is None:
        raise ToolError("NO_DATA", f"The dividend feed does not cover {found['ticker']}.")
    return {"ticker": found["ticker"], "currency": "KRW", "dividend_per_share": found["dividend"]}


def search_news(company: str, language: str) -> Record:
    return {"articles": [article[language] for article in _company(company)["news"]]}


def get_company_contact(company: str) -> Record:
    return {"ir_phone": _company(company)["ir_phone"]}


def get_customer(customer_id: str) -> Record:
    for customer in market()["customers"]:
        if customer["customer_id"] == customer_id:
            return customer
    raise ToolError("UNKNOWN_CUSTOMER", f"There is no customer {customer_id}.")


def reply_of(tool: Callable[..., Record], arguments: dict[str, str], is_down: bool = False) -> Record:
    try:
        if is_down:
            raise ToolError("UNAVAILABLE", f"HTTP 503 from the exchange for {arguments['company']}.")
        return {"ok": True} | tool(**arguments)
    except ToolError as refusal:
        code, message = refusal.args
        return {"ok": False, "code": code, "message": message}
