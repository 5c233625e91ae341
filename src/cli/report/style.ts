export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2230; --muted: #5b6475;
  --rule: #e1e4ea; --good: #0a7a5c; --bad: #bb3a1c; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #11151c; --card: #1a202b; --ink: #e6e9ef; --muted: #9ca6b8; --rule: #2c3444;
    --good: #3fd0a8; --bad: #ff8d70; }
}
* { box-sizing: border-box; }
body { max-width: 920px; margin: 0 auto; padding: 32px 16px 48px; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0 0 16px; font-size: 28px; line-height: 1.2; }
h2 { margin: 32px 0 12px; font-size: 18px; }
h3 { margin: 6px 10px; font-size: 13px; }
p { margin: 0 0 12px; }
/* Spaces may be all that tells two names apart. */
h1, dd, li, th, td, p, summary, figcaption, pre, code, .scores span { white-space: pre-wrap; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; margin: 0; }
dt, .muted, thead, figcaption { color: var(--muted); }
dd { margin: 0; }
.notes { margin: 16px 0 0; padding: 4px 0 4px 14px; border-left: 3px solid #d9a106; list-style: none; }
.notes li + li { margin-top: 8px; }
.card { margin: 0; padding: 14px; border: 1px solid var(--rule); border-radius: 10px;
  background: var(--card); }
.scores { display: grid; grid-template-columns: repeat(auto-fit, minmax(240px, 1fr)); gap: 14px;
  font-size: 14px; }
.score { font-size: 30px; font-weight: 600; }
.better { color: var(--good); }
.no-better { color: var(--bad); }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(380px, 100%), 1fr));
  gap: 14px; }
figure { display: flex; flex-direction: column; gap: 6px; min-width: 0; }
.wide { grid-column: 1 / -1; }
.scroll { overflow-x: auto; }
svg { display: block; max-width: 100%; height: auto; margin: 0; }
figcaption { margin-top: auto; font-size: 13px; }
details { border-top: 1px solid var(--rule); }
details > .plots { margin-bottom: 14px; }
details.list { max-height: 400px; overflow-y: auto; border: 0; font-size: 13px; }
.list :is(th, td) { padding-block: 2px; font-size: 13px; }
summary { padding: 8px 0; cursor: pointer; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
th, td { padding: 6px 10px; text-align: left; vertical-align: top; }
thead th { font-weight: 400; overflow-wrap: break-word; }
tbody tr { border-top: 1px solid var(--rule); }
td:not(.values, .text) { white-space: nowrap; }
.schema th:first-child { min-width: 11em; }
.left-out td:first-child { width: 40%; font-weight: 700; }
.count { text-align: right; font-variant-numeric: tabular-nums; }
.role { margin-left: 4px; padding: 1px 8px; border-radius: 9px; background: var(--rule);
  font-size: 12px; font-weight: 400; white-space: nowrap; }
pre.card { margin-bottom: 12px; font-size: 13px; user-select: all; }
pre span { display: inline-block; }
.settings { display: flex; flex-wrap: wrap; gap: 6px; margin: 0; }
code { padding: 2px 8px; border: 1px solid var(--rule); border-radius: 6px; background: var(--card);
  font-size: 13px; }
@media screen { .scroll svg { max-width: none; } }
@media screen and (max-width: 560px) {
  body { padding: 20px 10px 32px; }
  .card { padding: 10px; }
  th, td { padding: 6px 4px; }
  h3 { margin: 6px 4px; }
  .schema tr { display: grid; grid-template-columns: 1fr 76px 72px; padding: 6px 0; }
  .schema :is(th, td) { padding: 0 4px; }
  .schema th:first-child { min-width: 0; }
  .values { grid-column: 1 / -1; color: var(--muted); }
  .schema thead th:last-child { display: none; }
}
@page { margin: 14mm; }
@media print {
  :root { color-scheme: light; --page: #fff; }
  body { max-width: none; padding: 0; font-size: 13px; }
  /* A browser may split a grid's cells across pages, but never an inline block. */
  .plots { display: block; }
  figure.card { display: inline-block; width: calc(50% - 8px); margin: 0 8px 8px 0; padding: 8px;
    vertical-align: top; }
  figure.wide { width: calc(100% - 8px); }
  .scroll { overflow: visible; }
  svg { max-height: 150mm; }
  .scores { grid-template-columns: repeat(3, 1fr); font-size: 12px; }
  figcaption, table { font-size: 11px; }
  figure, .scores, tr, p, pre { break-inside: avoid; }
  h2, h2 + p, summary { break-after: avoid; }
  details.list { display: none; }
  /* Classes that have one plot each go side by side. */
  details:has(figure):not(:has(figure + figure)) { display: inline-block; width: 50%; vertical-align: top; }
  details figure.card:only-child { width: calc(100% - 8px); }
  details::details-content { content-visibility: visible; }
}
`;
