/** The wallets, their charts and their proofs. */
export const FLOAT_STYLES = `
.wallet h2 small { margin-left: 6px; }
.wallet .badges { align-items: center; gap: 12px; }
.wallet .facts { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); }
.wallet .facts dd { font-size: 15px; font-weight: 600; }
.wallet .facts dd small { display: block; }
.balance-chart { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 2px 8px; margin-top: 10px; color: var(--muted); font-size: 11.5px; }
.balance-chart svg { display: block; width: 100%; height: 140px; overflow: visible; }
.balance-chart path { fill: none; stroke: var(--part, var(--line)); stroke-linecap: round; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.balance-chart path:is(.ours, .ahead) { stroke-width: 2; }
.balance-chart path.theirs { stroke-width: 4; }
.balance-chart path:is(.ahead, .level) { stroke-dasharray: 4 5; }
.balance-chart .now { stroke: var(--edge); }
.balance-chart .scale { display: flex; flex-direction: column; justify-content: space-between; margin: -8px 0; text-align: right; }
.balance-chart .days { display: flex; grid-column: 2; justify-content: space-around; }
.balance-chart .legend { grid-column: 1 / -1; margin: 4px 0 0; }
.balance-chart .legend :first-child { flex-basis: auto; margin-right: 0; }
.ours { --part: var(--link); }
.theirs { --part: var(--paid); }
.ahead { --part: var(--edge); }
.level { --part: var(--unpaid); }
.proof { max-width: 460px; }
.proof div { display: flex; justify-content: space-between; gap: 16px; padding: 4px 0; }
.proof dt { color: inherit; font-size: inherit; }
.proof .total { border-top: 1px solid var(--line); font-weight: 600; }
.fold > form:has([name=reference]) { max-width: 460px; }
`;
