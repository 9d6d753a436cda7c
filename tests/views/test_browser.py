"""The pages as Chromium shows them."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest

import limpet

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
HOSTILE = [
    "<script>window.ran=1</script>",
    '"><img src=x.png onerror="window.ran=1">',
    "</title></style><link rel=stylesheet href=x.css>",
    "'><svg onload=window.ran=1>{{ 7*7 }}",
    "\u202eevil\x00",
]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=QUIET, chromium_sandbox=not root
        )


def visit(browser, path):
    """The page, and the requests that it makes. Its own security policy is off, so that only
    the escaping stands between users' text and the browser, as in a notebook."""
    page, requests = browser.new_page(bypass_csp=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    return page, [url for url in requests if url != path.as_uri()]


def hostile_results():
    rng, names = np.random.default_rng(0), HOSTILE[:4]
    data = pd.DataFrame({name: rng.choice(names, 200) for name in names})
    tables = limpet.TabularExplainer(lambda b: np.where(b[names[0]] == names[1], *names[2:]), data)
    texts = limpet.TextExplainer(
        lambda b: [names[names[0] in text] for text in b], units=lambda text: text.split("\n")
    )
    for explainer, x in [(tables, data.iloc[0]), (texts, "\n".join(HOSTILE))]:
        yield from (explainer.anchor(x), explainer.counterfactuals(x))
        yield from (explainer.surrogate(x, local_model=kind) for kind in ("linear", "tree"))
    yield from (tables.summarize(data[:10], k=2), tables.anchor_many(data[:1]))


def test_hostile_names_and_values_make_no_request_and_run_no_script(browser, tmp_path):
    path = tmp_path / "report.html"
    limpet.report({HOSTILE[1] + "\ud800": hostile_results()}, path, title=HOSTILE[2])
    page, requests = visit(browser, path)
    assert not requests and not page.evaluate("window.ran")
    assert page.locator("script, img, link, [onload], [onerror]").count() == 0
    assert all(text in page.inner_text("main") for text in HOSTILE[:4])
    assert page.title() == HOSTILE[2] and "\u202e" not in page.content()

    path.write_text("".join(HOSTILE[:2]))  # unescaped, the same text is noticed
    page, requests = visit(browser, path)
    assert requests and page.evaluate("window.ran")


def test_a_report_of_everything_fits_the_page_in_both_themes(browser, results, tmp_path):
    limpet.report(results.values(), tmp_path / "report.html")
    page, requests = visit(browser, tmp_path / "report.html")
    assert not requests
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    ink = "parseInt(getComputedStyle(document.querySelector('td')).color.slice(4))"
    for media, scheme, light_ink in [("screen", "dark", True), ("print", "dark", False)]:
        page.emulate_media(media=media, color_scheme=scheme)
        assert (page.evaluate(ink) > 128) == light_ink
    page.emulate_media(media="screen")
    for width in (420, 1300):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_view_takes_the_notebooks_colour_and_styles_nothing_else(browser, results):
    page = browser.new_page()
    host = '<body style="color: rgb(1, 200, 3)"><table><tr><td id="host">a</table>'
    style = "cell => { const s = getComputedStyle(cell); return [s.color, s.font, s.padding] }"
    page.set_content(host)
    before = page.locator("#host").evaluate(style)
    page.set_content(host + results["certified"]._repr_html_())
    assert page.locator("#host").evaluate(style) == before
    assert page.locator(".then td").evaluate(style)[0] == "rgb(1, 200, 3)"


def test_a_right_to_left_name_does_not_reorder_a_change(browser):
    data = pd.DataFrame({"עיר": ["חיפה", "עכו"] * 20})
    explainer = limpet.TabularExplainer(lambda rows: rows["עיר"] == "עכו", data)
    page = browser.new_page()
    page.set_content(explainer.counterfactuals(data.iloc[0], n=1)._repr_html_())
    parts = sorted(page.locator(".change bdi").all(), key=lambda part: part.bounding_box()["x"])
    assert [part.inner_text() for part in parts] == ["עיר", "חיפה", "עכו"]
