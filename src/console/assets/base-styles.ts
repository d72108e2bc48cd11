/** Colours, type, the frame of every page, and the controls. */
export const BASE_STYLES = `
:root {
  --ink: #15222e; --muted: #566573; --line: #dfe4ea; --edge: #8794a1; --ground: #f4f6f8; --night: #10212f;
  --link: #0b5cad; --brand: #0a7355;
  --good: #0a6348; --good-ground: #e0f4ec; --warn: #7a4a00; --warn-ground: #fdf1d8;
  --bad: #a3231b; --bad-ground: #fde9e7; --info: #124f8f; --info-ground: #e4effb;
  --paid: #1f9d78; --unpaid: #c2453c; --open: #e3ac3c;
  --gutter: max(16px, calc(50% - 620px));
}
* { box-sizing: border-box; }
body {
  margin: 0; background: var(--ground); color: var(--ink);
  font: 14px/1.5 Inter, -apple-system, "Segoe UI", Roboto, Arial, sans-serif; font-variant-numeric: tabular-nums;
}
h1, h2, p, dl, dd, ol, figure, blockquote, pre { margin: 0; }
h1 { font-size: 22px; line-height: 1.3; letter-spacing: -0.01em; }
h2 { font-size: 15px; }
h1, p, dd, td, blockquote, .summary { overflow-wrap: anywhere; }
.summary, blockquote, dd { unicode-bidi: plaintext; }
a { color: var(--link); text-underline-offset: 2px; text-decoration-color: #a9c6e4; }
a:hover { text-decoration-color: currentColor; }
small, .muted { color: var(--muted); }
small { font-size: 12.5px; font-weight: 400; }
time, .unbroken { white-space: nowrap; }
code, pre, .id { font: 12.5px/1.5 ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
blockquote { border-left: 3px solid var(--line); padding-left: 10px; white-space: pre-line; }
:focus-visible { outline: 2px solid #1a73e8; outline-offset: 2px; }
main:focus-visible { outline: none; }

.skip { position: absolute; top: -60px; left: 8px; padding: 8px 12px; background: #fff; border-radius: 6px; }
.skip:focus { top: 8px; }
.top { display: flex; flex-wrap: wrap; align-items: center; gap: 10px 14px; padding: 10px var(--gutter); background: var(--night); color: #fff; }
.top :focus-visible { outline-color: #8fc1ff; }
.brand { display: flex; align-items: center; gap: 8px; color: inherit; font-size: 17px; font-weight: 700; text-decoration: none; }
.mode { padding: 1px 8px; border: 1px solid #8c7435; border-radius: 99px; color: #f5d78b; font-size: 12px; }
.search { display: flex; flex: 1; gap: 6px; max-width: 520px; margin: 0 auto; }
.who { display: flex; align-items: center; gap: 10px; margin-left: auto; overflow-wrap: anywhere; }
.top button, .top button:hover { border-color: #52677a; background: none; color: #fff; }
.sections { display: flex; flex-wrap: wrap; gap: 0 24px; padding: 0 var(--gutter); border-bottom: 1px solid var(--line); background: #fff; }
.sections a { padding: 11px 0 9px; border-bottom: 2px solid transparent; color: var(--muted); font-weight: 600; text-decoration: none; }
.sections a:hover, .sections a[aria-current] { color: var(--ink); }
.sections a[aria-current] { border-color: var(--brand); }
.counter { margin-left: 6px; padding: 1px 7px; border-radius: 99px; background: var(--warn-ground); color: var(--warn); font-size: 12px; }
main, .stack, .card { display: flex; flex-direction: column; gap: 16px; min-width: 0; }
.stack:empty { display: none; }
main { padding: 22px var(--gutter) 0; }
main.bare { max-width: 420px; margin: 12vh auto 0; padding: 16px; }
.bare .card { gap: 16px; padding: 24px; }
footer { padding: 20px var(--gutter); color: var(--muted); font-size: 12.5px; }
.heading, .spread { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 8px 16px; }
.card { gap: 10px; padding: 16px 18px; border: 1px solid var(--line); border-radius: 10px; background: #fff; }
.card.warn { border-color: #e6c47c; box-shadow: inset 3px 0 var(--open); }
.card.bad { border-color: #e9aaa5; box-shadow: inset 3px 0 var(--unpaid); }
.empty { padding: 22px 0; color: var(--muted); text-align: center; }

.notice { padding: 9px 12px; border-radius: 8px; }
.badges, .buttons { display: inline-flex; flex-wrap: wrap; gap: 6px; }
.buttons { align-items: flex-end; }
.bare .button { text-align: center; }
.badge { padding: 2px 9px; border-radius: 99px; background: #e9edf1; color: #3d4b58; font-size: 12px; font-weight: 600; white-space: nowrap; }
:is(.badge, .notice).good { background: var(--good-ground); color: var(--good); }
:is(.badge, .notice).warn { background: var(--warn-ground); color: var(--warn); }
:is(.badge, .notice).bad { background: var(--bad-ground); color: var(--bad); }
.badge.info { background: var(--info-ground); color: var(--info); }

input, select, textarea, button, .button {
  min-height: 36px; padding: 6px 10px; border: 1px solid var(--edge); border-radius: 7px; background: #fff; color: var(--ink); font: inherit;
}
input, select, textarea { width: 100%; min-width: 0; }
select, input[type=date] { height: 38px; }
textarea { resize: vertical; }
button, .button { padding: 6px 14px; border-color: #bcc6d0; font-weight: 600; text-decoration: none; white-space: nowrap; cursor: pointer; }
button:hover, .button:hover { background: var(--ground); }
button.primary { border-color: var(--brand); background: var(--brand); color: #fff; }
button.danger { border-color: var(--bad); background: var(--bad); color: #fff; }
button.primary:hover, button.danger:hover { filter: brightness(0.92); }
button.small { min-height: 26px; padding: 1px 9px; font-size: 12.5px; }
.more { align-self: center; }
.action { display: flex; flex-direction: column; gap: 12px; }
.action button { align-self: flex-start; }
.field { display: flex; flex-direction: column; gap: 3px; min-width: 0; }
.field > span { font-size: 13px; font-weight: 600; }
.tick { display: flex; gap: 8px; }
.tick input { flex: none; width: 18px; height: 18px; min-height: 0; margin: 2px 0 0; }
.filters, .chooser .action { display: flex; flex-flow: row wrap; align-items: flex-end; gap: 10px; }
.filters .field { flex: 0 1 180px; }
.chooser .field { flex: 1 1 240px; }
.chooser .action button { align-self: flex-end; }
summary { width: fit-content; color: var(--link); cursor: pointer; }
.fold > summary { padding: 3px 0; font-weight: 600; }
.fold > form { margin: 8px 0 6px; }
.switch { display: flex; padding: 3px; border-radius: 8px; background: #e6eaee; }
.switch a { padding: 4px 12px; border-radius: 6px; color: #445361; font-weight: 600; text-decoration: none; }
.switch a[aria-current] { background: #fff; color: var(--ink); }

table { width: 100%; border-collapse: collapse; }
th, td { padding: 9px 12px; text-align: left; vertical-align: baseline; }
:is(th, td):first-child { padding-left: 0; }
:is(th, td):last-child { padding-right: 0; }
th { color: var(--muted); font-size: 12.5px; font-weight: 600; }
td { border-top: 1px solid var(--line); }
.figure { text-align: right; white-space: nowrap; }
.figure small { display: block; }
td .id { white-space: nowrap; }
.wide { overflow-x: auto; }
.wide :is(th, td) { padding-inline: 8px; white-space: nowrap; }
input[type=file] { padding: 5px; }
::file-selector-button { margin-right: 8px; padding: 3px 10px; border: 0; border-radius: 5px; background: #e6eaee; color: inherit; font: inherit; font-weight: 600; }

@media (max-width: 820px) {
  .search { flex-basis: 100%; order: 1; max-width: none; }
  .sections { gap: 0 18px; }
  input, select, textarea { font-size: 16px; }
  .card { padding: 14px; }
  .filters .field { flex: 1 1 130px; }
  thead { position: absolute; clip-path: inset(50%); width: 1px; height: 1px; overflow: hidden; }
  table, tbody, tr { display: block; }
  tr { padding: 10px 0; }
  tr + tr { border-top: 1px solid var(--line); }
  td, td.figure { display: grid; grid-template-columns: 96px minmax(0, 1fr); gap: 8px; padding: 2px 0; border: 0; text-align: left; white-space: normal; }
  td { align-items: baseline; }
  td::before { content: attr(data-label); color: var(--muted); font-size: 12.5px; }
  td:has(> :empty) { display: none; }
  .wide td { padding-inline: 0; }
  td .id, td .unbroken { white-space: normal; }
}
`;
