"""Reading and working the report page."""

from playwright.sync_api import expect

PHONE = 375


def expect_rows(page, *names):
    expect(page.locator("#rows tbody th")).to_have_text(list(names))


def choose_status(page, label):
    page.locator("#statuses").get_by_role("button", name=label, exact=True).click()


def go_back(page):
    """Playwright's own `go_back` waits for a load, which Firefox does not report within one document."""
    page.evaluate("history.back()")


def fits_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
