"""report.html, in Chromium."""

import json
from collections.abc import Iterator
from pathlib import Path

import pytest
from browser import start_browser
from harness import SHARED_FOLDER, Lanes, shell_suite, wait_until
from selenium.webdriver import ActionChains, Chrome, Keys
from selenium.webdriver.common.by import By

# One worker runs them all, so that one browser starts.
pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.long]

HOSTILE = "</script><img/src=x/onerror=alert(1)><!--<script>"
# The colours on the canvas, by the names of the page's own variables.
PAINTED = """
    const canvas = document.getElementById("timeline");
    const pixels = new Uint32Array(
        canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    const seen = new Set(pixels);
    return arguments[0].filter((name) => {
        const hex = getComputedStyle(canvas).getPropertyValue("--" + name).trim().slice(1);
        return seen.has(parseInt("ff" + hex.match(/../g).reverse().join(""), 16));
    });"""


@pytest.fixture(scope="module")
def browser() -> Iterator[Chrome]:
    with start_browser() as started:
        yield started


class Page:
    def __init__(self, browser: Chrome, folder: Path) -> None:
        self.browser = browser
        browser.get((folder / "report.html").as_uri())
        assert browser.get_log("browser") == []

    def text(self, selector: str) -> str:
        return str(self.browser.find_element(By.CSS_SELECTOR, selector).text)

    def all(self, selector: str) -> list[str]:
        return list(self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
            selector))

    def press(self, *keys: str) -> None:
        ActionChains(self.browser).send_keys(*keys).perform()
        assert self.browser.get_log("browser") == []

    def tab_to(self, identity: str) -> None:
        for _ in range(60):
            self.press(Keys.TAB)
            if self.browser.switch_to.active_element.get_attribute("id") == identity:
                return
        pytest.fail(f"the keyboard does not reach {identity}")


def test_a_failure_comes_first_with_its_evidence_and_stays_text(
    lanes: Lanes, browser: Chrome
) -> None:
    # A busy machine is sampled seldom, so the long test waits for enough samples to draw.
    script = r"""sampled() { [ "$(grep -c usage_sampled TestResults/events.jsonl)" -ge 3 ]; }
        case $1 in
        a-long) touch begun; until [ -e over ] && sampled; do sleep 0.05; done; sleep 0.3;;
        b-before) echo begin a step >>"$LANES_STEPS"; sleep 0.3; echo end >>"$LANES_STEPS";;
        *) until [ -e begun ]; do sleep 0.05; done
           sleep 0.2; printf '%s\033[31m\n' "$1"; touch over; false;;
        esac"""
    shell_suite(lanes, script, f"a-long b-before 'c{HOSTILE}'",
                f"{SHARED_FOLDER}[service screen]\nuse = display\n")
    run = lanes.run("-j", "2").expect(2)
    page = Page(browser, run.folder)
    wait_until(lambda: page.all(".company"), "the failure to open")

    assert page.text("h1") == "Failed" and page.text("#counts").startswith("2 passed, 1 failed")
    assert page.all("section:not([hidden]) h2")[:2] == ["1 failure", "Timeline"]
    assert page.all("summary b") == [f"c{HOSTILE}"]
    assert f"c{HOSTILE}\\u001B[31m" in page.text("details")
    assert page.all(".command pre")[0] == run.result(HOSTILE)["why"]
    assert page.all(".company div:first-child button") == ["b-before"]
    assert page.all(".company div:last-child button") == ["a-long"]
    widths = "return [...document.images].map((image) => image.naturalWidth)"
    assert browser.execute_script(widths) == [1280]
    assert len(page.all("script")) == 1
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert page.text("#bound b") == "a-long"
    kinds = ["passed", "failed", "service", "step", "cpu", "memory"]
    assert browser.execute_script(PAINTED, kinds) == kinds


def test_the_keyboard_reaches_everything(lanes: Lanes, browser: Chrome) -> None:
    shell_suite(lanes, "sleep 0.05; [ $1 != pear ]", "apple pear plum")
    page = Page(browser, lanes.run("-j", "1").expect(2).folder)
    background = "return getComputedStyle(document.body).backgroundColor"
    light = browser.execute_script(background)
    page.tab_to("theme")
    page.press(Keys.ENTER)
    assert browser.execute_script(background) != light

    page.tab_to("timeline")
    page.press(Keys.RIGHT, Keys.RIGHT, "+")
    assert page.text("#caption").startswith("pear: failed")
    page.press(Keys.ENTER)
    assert "pear" in browser.switch_to.active_element.text

    page.tab_to("timeline")
    page.press(Keys.RIGHT, Keys.ENTER)
    assert browser.switch_to.active_element.text == "plum"

    page.tab_to("outcome")
    page.press("P")
    assert sorted(page.all("#tests button")) == ["apple", "plum"]
    page.press("/", "PLU")
    assert page.all("#tests button") == ["plum"] and page.text("#matches") == "1 of 3 tests"


def test_a_merge_of_100_000_tests_has_rows_by_machine_and_few_elements(
    lanes: Lanes, browser: Chrome
) -> None:
    for machine in ("north", "south"):
        events = [
            {"event": "run_started", "version": 1, "id": machine, "machine": machine},
            *({"event": "test_finished", "usec": n * 1000, "lane": n % 4 + 1, "suite": "S",
               "unit": f"C{n // 100}", "name": f"{machine}.T{n}", "outcome": "passed",
               "failure": "test", "duration_usec": 900} for n in range(50_000)),
            {"event": "run_finished", "usec": 50_000_000, "verdict": "passed"}]
        lanes.write(f"in/{machine}/events.jsonl", "".join(json.dumps(e) + "\n" for e in events))
    page = Page(browser, lanes("merge", "in").expect(0).folder)

    assert page.text("#matches") == "100,000 of 100,000 tests" and len(page.all("*")) < 2000
    assert [name[:15] for name in page.all("#lane option")[4:6]] == [
        "lane 4 of north", "lane 1 of south"]
    page.press("/", "south.T49999")
    assert page.all("#tests button") == ["south.T49999"]


def test_a_merge_claims_only_what_its_reports_tell(lanes: Lanes, browser: Chrome) -> None:
    shell_suite(lanes, "[ $1 != a ] && [ $1 != b ]", "a b c d e f")
    lanes.shard("1/2", "-j", "1").expect(2)
    page = Page(browser, lanes("merge", "shards/results-1of2.trx").expect(9).folder)
    wait_until(lambda: page.all("details pre"), "the failure to open")
    assert "Timeline" not in page.all("section:not([hidden]) h2")
    assert page.all(".company") == [] and page.all("#bound") == [""]
    assert page.text("#matches") == "3 of 3 tests; no report names the other 3"


def test_a_killed_run_s_page_is_not_green(lanes: Lanes, browser: Chrome) -> None:
    shell_suite(lanes, "[ $1 = one ] || { touch reached; exec sleep 1000; }", "one two")
    lanes.run("--filter", "one").expect(0)
    process = lanes.start("run", "-j", "1")
    wait_until((lanes.folder / "reached").exists, "the second test")
    assert Page(browser, lanes.folder / "TestResults").text("h1") == "Incomplete"
    process.kill()
    process.wait()
    lanes("status")
    page = Page(browser, lanes.folder / "TestResults")
    assert page.text("h1") == "Incomplete" and "before it could write" in page.text("#reason")
