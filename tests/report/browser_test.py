"""The HTML page in a real browser. With SCREENSHOTS naming a folder, it leaves pictures there."""

import itertools
import os
import sys
import unittest
from pathlib import Path

from browser import PROGRAM, Browser
from results import NAMES, SHOWN, hostile, render, stored, variants

# Each piece of text whose contrast with what lies behind it is under WCAG's 4.5.
FAINT_TEXT = """
  const numbers = colour => colour.match(/[\\d.]+/g).map(Number);
  const light = colour => numbers(colour).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = element => {
    if (element.matches('text.clash')) return getComputedStyle(element.previousSibling).fill;
    const colour = getComputedStyle(element).backgroundColor;
    return numbers(colour)[3] === 0 ? behind(element.parentElement) : colour;
  };
  all('body *:not(title)').filter(e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim())).filter(e => {
    const ratio = light(getComputedStyle(e)[e.matches('text') ? 'fill' : 'color']) / light(behind(e));
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map(e => e.outerHTML)
"""
# Labels in pictures that overlap one another or stick out of the page.
CLASHING_LABELS = """
  all('svg').flatMap(svg => {
    const boxes = [...svg.querySelectorAll('text')].map(t => [t.textContent, t.getBoundingClientRect()])
      .filter(([text]) => text);
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
    return boxes
      .filter(([, a], i) => a.left < 0 || a.right > innerWidth || boxes.slice(0, i).some(([, b]) => meet(a, b)))
      .map(([text]) => text);
  })
"""
UNFOLD = "all('details').forEach(details => details.open = true)"


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, result):
        self.browser.show(1280, "light")
        self.browser.open(render(result, "--html"))

    def texts(self, selector):
        return self.browser.evaluate(f"all({selector!r}).map(element => element.textContent)")

    def test_it_fits_and_can_be_read_light_and_dark_narrow_and_wide(self):
        for name in NAMES:
            self.open(stored(name))
            self.browser.evaluate(UNFOLD)
            for width, scheme in itertools.product((360, 800, 1280), ("light", "dark")):
                with self.subTest(name, width=width, scheme=scheme):
                    self.browser.show(width, scheme)
                    if folder := os.environ.get("SCREENSHOTS"):
                        Path(folder, f"{name}-{width}-{scheme}.png").write_bytes(self.browser.screenshot())
                    self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), width)
                    self.assertEqual(self.browser.evaluate(FAINT_TEXT), [])
                    self.assertEqual(self.browser.evaluate(CLASHING_LABELS), [])
                    red = self.browser.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
                    self.assertEqual(int(red) < 128, scheme == "dark")

    def test_text_stays_text_and_nothing_else_is_loaded(self):
        for name in NAMES:
            with self.subTest(name):
                self.open(hostile(stored(name)))
                self.assertEqual(self.texts("img, script, [onerror], [src]"), [])
                self.assertIn(SHOWN, self.texts("header")[0])
                for line in self.texts(".listing code, .again code"):
                    self.assertTrue(line.endswith(SHOWN), line)
                self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1)
                self.assertEqual(self.browser.seen("Log.entryAdded"), [])

    def test_a_finding_stands_in_its_source(self):
        self.open(stored("check"))
        self.assertEqual(self.texts(".culprit th"), ["5"])
        self.assertIn("*total += 1;", self.texts(".culprit code")[0])
        self.assertIn("#include <string>", self.texts(".listing code"))
        self.assertEqual(self.texts(".again code"), [finding["again"] for finding in stored("check")["findings"]])

    def test_a_fix_stands_in_the_source_and_what_follows_is_folded(self):
        self.open(stored("remedied"))
        numbers = "".join(self.texts("section > .finding > .body > .listing th"))
        self.assertIn("10+111213+14", numbers)
        self.assertEqual(self.texts("section > .finding > .body > .remedy"), ["Verified fix: add both."])
        self.assertEqual(self.texts(".finding .more:not([open]) > summary"), ["1 more finding has this cause"])

    def test_a_barrier_spans_both_threads_only_within_one_block(self):
        result = stored("check-shared-race")
        first, second = result["findings"][0]["locations"][:2]
        result["findings"] = result["findings"][:1]
        lanes_crossed = """all('.barrier').map(barrier => all('.lane').map(lane => lane.x1.baseVal.value)
            .filter(x => barrier.x1.baseVal.value < x && x < barrier.x2.baseVal.value).length)"""
        self.open(result)
        self.assertEqual(self.browser.evaluate(lanes_crossed), [2])
        self.assertEqual(self.texts(".over"), ["barrier 1, line 12"])
        self.assertEqual(self.texts(".event .strong"), [first["role"], second["role"]])
        self.assertIn(f"thread {second['place']['thread'][0]}", self.texts(".threads text"))

        second["place"] |= {"block": [3, 0, 0], "barriers_passed": 7}
        self.open(result)
        self.assertEqual(self.browser.evaluate(lanes_crossed), [1, 1])
        self.assertEqual(self.texts(".over")[1], "barrier 7")

        self.open(result | {"backend": "gpu"})
        self.assertEqual(self.texts(".over"), [])

    def test_an_interval_is_drawn_where_its_figures_say(self):
        result = stored("run")
        variants(result)[0] |= {"trials": 32, "failures": 8, "provoked": {"trials": 32, "failures": 32}}
        self.open(result)
        ends = self.browser.evaluate("""all('.bar .interval').slice(0, 2).flatMap(line =>
            [line.x1, line.x2].map(x => x.baseVal.value / line.ownerSVGElement.getBoundingClientRect().width))""")
        for drawn, exact in zip(ends, [0.1146, 0.4340, 0.8911, 1], strict=True):
            self.assertAlmostEqual(drawn, exact, places=3)
        figures = ["plain 8 of 32 25% (11% to 43%)", "provoked 32 of 32 100% (89% to 100%)"]
        self.assertEqual(self.texts(".rate > span")[:2], figures)

    def test_a_sweep_has_a_chart_for_each_variant_with_its_values_in_order(self):
        result = stored("run-sweep")
        values = [str(int(setting["parameters"][0]["value"])) for setting in result["scenarios"]]
        result["scenarios"].reverse()
        self.open(result)
        self.assertEqual(self.texts(".sweeps b"), [variant["name"] for variant in result["scenarios"][0]["variants"]])
        self.assertEqual(self.texts(".sweeps figure:first-child text:not(.end)")[:-1], values)


if __name__ == "__main__":
    if PROGRAM is None:
        print("no Chromium was found")
        sys.exit(77)
    unittest.main()
