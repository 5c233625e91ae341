export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2230; --muted: #5b6475;
  --rule: #e1e4ea; --good: #0a7a5c; --bad: #bb3a1c; }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151c; --card: #1a202b; --ink: #e6e9ef; --muted: #9ca6b8; --rule: #2c3444;
    --good: #3fd0a8; --bad: #ff8d70; }
}
* { box-sizing: border-box; }
body { max-width: 1040px; margin: 0 auto; padding: 32px 16px 48px; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0 0 16px; font-size: 28px; line-height: 1.2; }
h2 { margin: 32px 0 12px; font-size: 18px; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; margin: 0; }
dt, .muted, thead { color: var(--muted); }
dd { margin: 0; }
.notes { margin: 16px 0 0; padding: 4px 0 4px 14px; border-left: 3px solid #d9a106; list-style: none; }
.card { margin: 0; padding: 14px; border: 1px solid var(--rule); border-radius: 10px;
  background: var(--card); break-inside: avoid; }
.scores { display: grid; grid-template-columns: repeat(auto-fit, minmax(240px, 1fr)); gap: 14px;
  font-size: 14px; }
.score { font-size: 30px; font-weight: 600; }
.better { color: var(--good); }
.no-better { color: var(--bad); }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(380px, 100%), 1fr));
  gap: 14px; }
figure { display: flex; flex-direction: column; justify-content: space-between; gap: 6px; }
svg { display: block; max-width: 100%; height: auto; margin: 0; }
figcaption { font-size: 13px; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
th, td { padding: 6px 10px; text-align: left; vertical-align: top; }
thead th { font-weight: 400; white-space: nowrap; }
tbody tr { border-top: 1px solid var(--rule); }
td:not(.values) { white-space: nowrap; }
.count { text-align: right; font-variant-numeric: tabular-nums; }
.role { margin-left: 4px; padding: 1px 4px 1px 8px; border-radius: 9px; background: var(--rule);
  font-size: 12px; font-weight: 400; white-space: nowrap; }
.settings { display: flex; flex-wrap: wrap; gap: 6px; margin: 0; }
code { padding: 2px 8px; border: 1px solid var(--rule); border-radius: 6px; background: var(--card);
  font-size: 13px; }
@media (max-width: 560px) {
  body { padding: 20px 10px 32px; }
  .card { padding: 10px; }
  tr { display: grid; grid-template-columns: 1fr 76px 72px; padding: 6px 0; }
  th, td { padding: 0 4px; }
  .values { grid-column: 1 / -1; color: var(--muted); }
  thead th:last-child { display: none; }
}
`;
