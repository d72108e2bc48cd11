/** The overview, its charts, and a transfer's story. */
export const PAGE_STYLES = `
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; }
.tile { gap: 0; }
.tile strong { font-size: 26px; line-height: 1.35; letter-spacing: -0.01em; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin-bottom: -6px; color: var(--muted); font-size: 12.5px; }
.legend :first-child { margin-right: auto; }
.legend [class]::before { content: ""; display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 2px; background: var(--part); }
.paid { --part: var(--paid); }
.unpaid { --part: var(--unpaid); }
.open { --part: var(--open); }

.accounts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 480px), 1fr)); gap: 12px; }
.accounts:empty { display: none; }
.account h2 a { color: inherit; }
.account h2 small { margin-left: 4px; }
.account .facts { grid-template-columns: repeat(3, minmax(0, 1fr)); padding-top: 10px; border-top: 1px solid var(--line); }
.balance { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 10px; }
.measures { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: 18px; }
figcaption > * { display: block; }
figcaption span { font-size: 12.5px; }
figcaption strong { font-size: 19px; line-height: 1.3; }
.chart small { display: block; margin-top: -12px; font-size: 11px; text-align: right; }
.chart svg { display: block; width: 100%; height: 56px; overflow: visible; }
.chart path { fill: var(--part, none); vector-effect: non-scaling-stroke; }
.chart .grid { stroke: var(--line); }
.chart .line { stroke: var(--link); stroke-width: 1.75; stroke-linecap: round; stroke-linejoin: round; }
.chart .dots { stroke-width: 5; }
.chart .hover { fill: transparent; }
.chart .hover:hover { fill: #15222e14; }

.answer p { font-size: 16px; }
.columns { display: grid; grid-template-columns: minmax(0, 1fr) 360px; grid-auto-flow: dense; align-items: start; gap: 16px; }
.side { grid-column: 2; }
.columns:not(:has(.side .card)) { display: block; }
.subject { display: flex; flex-direction: column; gap: 4px; min-width: 190px; }
.facts { display: grid; grid-template-columns: repeat(auto-fill, minmax(145px, 1fr)); gap: 10px 18px; }
.facts > :has(.id) { grid-column: span 2; }
dt { color: var(--muted); font-size: 12.5px; }

.timeline { padding: 0; list-style: none; }
.timeline li { display: grid; grid-template-columns: 70px minmax(0, 1fr); --dot: #a7b2bd; }
.timeline li > time { color: var(--muted); font-size: 12.5px; line-height: 21px; }
.timeline li > b { grid-column: 1 / -1; margin-bottom: 6px; font-size: 12.5px; }
.timeline li > div { position: relative; display: grid; grid-template-columns: 66px minmax(0, 1fr); align-content: start; gap: 2px 8px; padding: 0 0 12px 18px; border-left: 1px solid var(--line); }
.timeline li:last-child > div { padding-bottom: 0; border-color: transparent; }
.timeline li > div::before { content: ""; position: absolute; top: 6px; left: -5px; width: 9px; height: 9px; border-radius: 50%; background: var(--dot); box-shadow: 0 0 0 3px #fff; }
.timeline li > div > :not(.kind) { grid-column: 2; }
.timeline .kind { color: var(--muted); font-size: 12.5px; font-weight: 600; line-height: 21px; }
.timeline .status { --dot: var(--ink); }
.timeline .status .summary { font-weight: 600; }
.timeline .callback { --dot: var(--link); }
.timeline :is(.case, .waiting) { --dot: var(--open); }
.timeline :is(.event, .delivery) { --dot: var(--paid); }
.timeline summary { font-size: 12.5px; }
.card pre, .timeline pre { margin-top: 4px; padding: 10px; border-radius: 6px; background: var(--ground); white-space: pre-wrap; overflow-wrap: anywhere; }

@media (max-width: 960px) {
  .columns { grid-template-columns: minmax(0, 1fr); }
  .side { grid-column: 1; }
  .subject { min-width: 0; }
}
@media (max-width: 560px) {
  .measures { gap: 10px; }
  .chart small { margin-top: 0; }
  .account .facts, .facts { grid-template-columns: repeat(2, minmax(0, 1fr)); }
  .legend :first-child { flex-basis: 100%; }
  .timeline li > div { display: block; padding-left: 14px; }
  .timeline li > div > * { display: block; }
}
`;
