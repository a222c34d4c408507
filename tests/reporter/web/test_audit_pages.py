from tests.support.browser import chromium, pages, served, sign_in
from tests.support.runtime import rows
from tracejury.db.tables.audits import audit_rulings, audits


def test_a_reviewer_draws_rules_by_key_mends_a_slip_and_reads_the_corrected_rate(record):
    record.answers(2, "good")
    record.answers(2, lambda n: ("good", "bad")[n], numeric_grounding="failed")

    def press(name):
        with tab.expect_navigation():
            tab.get_by_role("button", name=name).click()

    def key(name):
        with tab.expect_navigation():
            tab.keyboard.press(name)

    with served(pages(record.db)) as address, chromium() as open_tab:
        tab = sign_in(open_tab(), address, "/review/audit")
        tab.get_by_label("First day").fill("2020-01-01")
        press("Draw a sample")
        assert "at most 90 days" in tab.get_by_role("alert").inner_text()
        assert tab.get_by_label("First day").input_value() == "2020-01-01"
        tab.get_by_label("First day").fill("")
        for _ in range(2):
            press("Draw a sample")
        assert "none was drawn" in tab.get_by_role("status").inner_text()
        press("Rule on the next answer")
        key("s")
        key("k")
        assert tab.get_by_role("button", name="Can't tell").get_attribute("aria-pressed") == "true"
        for _ in range(4):
            key("p" if tab.locator("h1").inner_text() == "good" else "f")
        assert tab.locator("#audit-1 .figure").all_inner_texts() == ["50.0%", "75.0%", "4 / 4"]
        assert tab.goto(f"{address}/review/audit/2/1").status == 404
    assert (len(rows(record.db, audits)), len(rows(record.db, audit_rulings))) == (1, 4)
