#include "report/html/parts.hpp"

namespace heisen::report {

std::string_view class_of(Tone tone) {
  return tone == Tone::good       ? "good"
         : tone == Tone::doubtful ? "doubtful"
         : tone == Tone::bad      ? "bad"
                                  : "neutral";
}

Markup badge(std::string_view text, Tone tone) {
  return Markup(R"(<span class="badge {}">{}</span>)", class_of(tone), text);
}

// Buggy and fixed are orange and blue, which stay apart under the common kinds of colour blindness.
Markup page_style() {
  return Markup::literal(R"css(
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --sunk: #f3f5f7; --rule: #dde1e6; --ink: #1b2027; --faint: #59636f;
  --good: #146c36; --good-wash: #e0f4e6; --doubtful: #7d5400; --doubtful-wash: #fdf1cf;
  --bad: #b3261e; --bad-wash: #fdeae8; --buggy: #b84e00; --fixed: #1764c0;
  --side1: #7a3ec8; --side2: #0a707c;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #101317; --card: #191d23; --sunk: #12161b; --rule: #313842; --ink: #e4e8ed; --faint: #9da8b5;
    --good: #6fd793; --good-wash: #14301f; --doubtful: #efc45f; --doubtful-wash: #352b10;
    --bad: #ff9189; --bad-wash: #3a1c1b; --buggy: #f9a05c; --fixed: #74b3ff;
    --side1: #c5a3fa; --side2: #5fd1de;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 72rem; margin: 0 auto; padding: 2rem 1.25rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif;
  overflow-wrap: anywhere;
}
h1 { margin: 0; font-size: 1.8rem; line-height: 1.25; }
h1 code { font-size: .8em; }
h2 { margin: 0 0 .5rem; font-size: 1.25rem; }
h2 code { margin-left: .4rem; font-size: .8rem; font-weight: 400; }
h4 { margin: 1rem 0 .25rem; }
p { margin: .25rem 0 .9rem; }
ul, ol, figure { margin: 0; padding: 0; list-style: none; }
a { color: var(--fixed); font-weight: 600; text-decoration: none; }
a:hover { text-decoration: underline; }
code, .where, .file { font-family: var(--mono); font-size: .82rem; }
summary { cursor: pointer; }
footer { margin-top: 1.5rem; }
.faint { color: var(--faint); }
.small { font-size: .85rem; }
.brand { margin: 0 0 .2rem; color: var(--faint); font-size: .78rem; font-weight: 700; letter-spacing: .08em; text-transform: uppercase; }

.neutral { --tone: var(--faint); --wash: var(--sunk); }
.good { --tone: var(--good); --wash: var(--good-wash); }
.doubtful { --tone: var(--doubtful); --wash: var(--doubtful-wash); }
.bad { --tone: var(--bad); --wash: var(--bad-wash); }
.buggy, .showed { --tone: var(--buggy); }
.fixed { --tone: var(--fixed); }
.badge { padding: .1em .6em; border-radius: 1em; background: var(--wash); color: var(--tone); font-size: .78rem; font-weight: 600; white-space: nowrap; }
.summary { padding: .9rem 1.2rem; border-left: 5px solid var(--tone); border-radius: 8px; background: var(--wash); }
.summary p { margin: 0 0 .2rem; font-size: 1.1rem; }
.summary b { margin-right: .4rem; color: var(--tone); text-transform: capitalize; }
.summary ul { display: flex; flex-wrap: wrap; gap: 0 1.5rem; }

section, nav, main > .remarks { margin-top: 1.25rem; padding: 1.25rem; border: 1px solid var(--rule); border-radius: 10px; background: var(--card); }
nav, main > .remarks { padding-block: .5rem; }
nav li { display: grid; grid-template-columns: 13rem 1fr auto; gap: .1rem 1rem; padding: .45rem 0; }
nav li + li { border-top: 1px solid var(--rule); }
nav .badge { display: inline-block; margin-right: .3rem; }
.remarks li { display: flex; gap: .6rem; align-items: baseline; margin: .5rem 0; white-space: pre-wrap; }
.more { margin-top: .6rem; padding-top: .6rem; border-top: 1px solid var(--rule); }
.runs { width: 100%; margin-top: .5rem; border-collapse: collapse; text-align: left; font-size: .85rem; }
.runs td { padding: .2rem .5rem .2rem 0; border-top: 1px solid var(--rule); }

.group { display: grid; grid-template-columns: 18rem minmax(0, 1fr); gap: 0 1rem; align-items: center; padding: .35rem 0; border-top: 1px solid var(--rule); }
.label .faint { font-size: .85rem; }
.rate .faint { display: inline-block; }
.rate { display: grid; grid-template-columns: 25rem minmax(0, 1fr); align-items: center; font-size: .84rem; font-variant-numeric: tabular-nums; }
.rate i:not(:empty) { display: inline-block; width: 4.2rem; color: var(--faint); font-style: normal; }
.axis { color: var(--faint); font-size: .8rem; }
.bar { width: calc(100% - 3rem); height: 24px; margin: 0 1.25rem 0 1.75rem; overflow: visible; }
svg text { fill: var(--faint); font-size: 11px; text-anchor: middle; }
svg .end { text-anchor: end; }
.grid { stroke: var(--rule); }
.interval { stroke: var(--tone); stroke-width: 5; stroke-linecap: round; opacity: .6; }
.point { fill: var(--card); stroke: var(--tone); stroke-width: 2; }
.provoked .point { fill: var(--tone); }
.trend { fill: none; stroke: var(--tone); stroke-width: 1.3; }
.plain .trend { stroke-dasharray: 3 3; }
.sweeps { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 19rem), 1fr)); gap: 1rem; margin-bottom: .5rem; }
.sweep { width: 100%; }
.sweep .interval { stroke-width: 3.5; }
.outcome { fill: var(--tone); }
.outcome.neutral { fill: var(--rule); }

.finding { margin-top: .75rem; border: 1px solid var(--rule); border-radius: 8px; }
.finding > summary { padding: .6rem .9rem; overflow: hidden; }
.finding > summary .faint { float: right; margin: .15rem 0 0 1rem; font-size: .85rem; }
.finding > .body { padding: .7rem .9rem .9rem; border-top: 1px solid var(--rule); }
.evidence { display: flex; gap: 1rem 2rem; align-items: center; }
.advice { margin: 0; }
.locations + .advice { margin-top: .8rem; padding-left: .8rem; border-left: 3px solid var(--fixed); }
.evidence > div { flex: 1; min-width: 0; max-width: 100%; }
.locations li { display: flex; gap: .4rem; align-items: baseline; margin-bottom: .2rem; }
.caller { display: block; padding-left: 1rem; font-size: .88rem; }
.remedy { margin: .8rem 0 0; padding: .5rem .8rem; border-left: 3px solid var(--tone); border-radius: 6px; background: var(--wash); }
.remedy b { color: var(--tone); }
.side1 { --side: var(--side1); }
.side2 { --side: var(--side2); }
.marker { display: inline-block; flex: none; min-width: 1.15rem; margin-right: 2px; border-radius: 1rem; background: var(--side, var(--faint)); color: var(--card); font-size: .72rem; font-weight: 700; line-height: 1.15rem; text-align: center; }
.listing { margin-top: .6rem; border: 1px solid var(--rule); border-radius: 6px; background: var(--sunk); overflow: hidden; }
.file { padding: .3rem .7rem; border-bottom: 1px solid var(--rule); color: var(--faint); }
.scroll { padding: .3rem 0; overflow-x: auto; }
.listing table { width: 100%; border-collapse: collapse; white-space: pre; line-height: 1.35; }
.listing td { height: 1.35rem; padding: 0 0 0 .5rem; }
.listing td:last-child { width: 100%; padding-right: .7rem; }
.listing th { padding: 0 .3rem; color: var(--faint); font: .78rem var(--mono); text-align: right; user-select: none; }
.culprit { background: var(--bad-wash); }
.inserted { background: var(--good-wash); }
.listing .inserted th, .inserted ins { color: var(--good); font-weight: 700; text-decoration: none; }
.listing .skip td { height: .7rem; background: linear-gradient(var(--rule), var(--rule)) center / 100% 1px no-repeat; }
.again { display: flex; gap: .7rem; align-items: baseline; margin-top: .8rem; padding: .45rem .7rem; border-radius: 6px; background: var(--sunk); }
.again span { flex: none; color: var(--faint); font-size: .8rem; }
.again code { white-space: pre-wrap; user-select: all; }

.threads { flex: none; width: min(100%, 360px); }
.threads figcaption { color: var(--faint); font-size: .85rem; text-align: center; }
.threads text { font-size: 12px; }
.threads .code { font: 11px var(--mono); }
.threads .strong { fill: var(--ink); font-size: 13.5px; font-weight: 700; }
.threads .over { stroke: var(--card); stroke-width: 6; paint-order: stroke; }
.lane { stroke: var(--faint); stroke-width: 1.5; }
.arrow { fill: var(--faint); }
.barrier { stroke: var(--ink); stroke-width: 5; stroke-linecap: round; }
.start { stroke: var(--faint); stroke-dasharray: 2 4; }
.conflict { stroke: var(--bad); stroke-width: 2; stroke-dasharray: 5 4; }
circle.clash { fill: var(--bad); }
.threads text.clash { fill: var(--card); font-size: 15px; font-weight: 700; }
.threads .verdict { fill: var(--bad); }
.event rect { fill: var(--card); stroke: var(--side); stroke-width: 2; }
.threads .event .strong { fill: var(--side); }

@media (max-width: 62rem) {
  .group { grid-template-columns: minmax(0, 1fr); }
  .label br { display: none; }
  .label .badge { margin-right: .4rem; }
  .evidence { flex-direction: column; align-items: stretch; }
  .threads { align-self: center; }
}
@media (max-width: 46rem) {
  body { padding: 1rem .5rem; }
  section, nav, main > .remarks { padding-inline: .7rem; }
  h1 { font-size: 1.4rem; }
  .rate, nav li { grid-template-columns: minmax(0, 1fr); }
  .finding > summary, .finding > .body { padding-inline: .6rem; }
}
@media print {
  body { background: none; print-color-adjust: exact; }
  .finding, .group, figure { break-inside: avoid; }
}
)css");
}

}  // namespace heisen::report
