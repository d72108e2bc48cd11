import type { ComponentChildren } from 'preact';
import { ASSET_PATHS } from '../assets/routes.js';
import { count } from '../words.js';
import { Hidden } from './form.js';
import { useVisit } from './visit.js';

type Titled = { title: string; children: ComponentChildren };

function Document({ title, children }: Titled) {
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · momogate`}</title>
        <link rel="icon" href={ASSET_PATHS.icon} />
        <link rel="stylesheet" href={ASSET_PATHS.styles} />
        <script src={ASSET_PATHS.script} type="module" />
      </head>
      <body>{children}</body>
    </html>
  );
}

const Brand = () => (
  <a class="brand" href="/">
    <img src={ASSET_PATHS.icon} alt="" width="24" height="24" />
    momogate
  </a>
);

/** For a page that needs no session. */
export const BarePage = ({ title, children }: Titled) => (
  <Document title={title}>
    <main class="bare">
      <Brand />
      <div class="card">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  </Document>
);

const SECTIONS = {
  Overview: '/',
  Transfers: '/transfers',
  Batches: '/batches',
  Cases: '/cases',
  Providers: '/providers',
  Float: '/float',
  Statements: '/statements',
  'Daily totals': '/totals',
  'Audit log': '/audit',
  Playground: '/playground',
};
type Section = keyof typeof SECTIONS;

function Navigation({ section }: { section: Section | undefined }) {
  const { allows, waiting } = useVisit();
  const toDo = waiting.cases + waiting.decisions + waiting.floatEntries;
  const shown = Object.entries(SECTIONS).filter(([, href]) => allows('GET', href));
  return (
    <nav id="sections" class="sections" aria-label="Sections">
      {shown.map(([name, href]) => (
        <a href={href} aria-current={name === section ? 'page' : undefined}>
          {name}
          {name === 'Batches' && waiting.batches > 0 && <span class="counter">{count(waiting.batches)}</span>}
          {name === 'Cases' && toDo > 0 && <span class="counter">{count(toDo)}</span>}
        </a>
      ))}
    </nav>
  );
}

function TopBar({ query }: { query: string | undefined }) {
  const { operator, csrfToken, isLive } = useVisit();
  return (
    <div class="top">
      <Brand />
      {!isLive && <span class="mode">Test mode</span>}
      <form class="search" role="search" action="/search">
        <input
          id="search"
          type="search"
          name="q"
          value={query}
          aria-label="Search transfers"
          aria-keyshortcuts="/"
          placeholder="Phone, account, reference, receipt or id"
          autocomplete="off"
          maxlength={255}
          required
        />
        <button type="submit">Search</button>
      </form>
      <form class="who" method="post" action="/sign-out">
        <span title={operator.role}>
          {operator.name}
          {operator.role !== 'operator' && ` (${operator.role})`}
        </span>
        <Hidden csrf={csrfToken} />
        <button type="submit">Sign out</button>
      </form>
    </div>
  );
}

export function Page({ title, section, query, children }: Titled & { section?: Section; query?: string }) {
  const { notice, timeZone, operator } = useVisit();
  return (
    <Document title={title}>
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <header>
        <TopBar query={query} />
        <Navigation section={section} />
      </header>
      <main id="main" tabindex={-1} data-operator={operator.name}>
        {notice && (
          <p class={`notice ${notice.tone}`} role={notice.tone === 'bad' ? 'alert' : 'status'}>
            {notice.text}
          </p>
        )}
        {children}
      </main>
      <footer>
        Times are in <a href="/time-zone">{timeZone}</a>, unless they are marked otherwise.
      </footer>
    </Document>
  );
}

export const Heading = ({ title, lead, children }: { title: string; lead?: string; children?: ComponentChildren }) => (
  <div class="heading">
    <div>
      <h1>{title}</h1>
      {lead && <p class="muted">{lead}</p>}
    </div>
    {children}
  </div>
);

export const Card = ({ title, tone = '', children }: Titled & { tone?: string }) => (
  <section class={`card ${tone}`} aria-label={title}>
    <h2>{title}</h2>
    {children}
  </section>
);

/** A part of the page that live.js refreshes. A form inside it is left alone once it has been typed in. */
export const Live = ({ id, children }: { id: string; children: ComponentChildren }) => (
  <div id={id} class="stack" data-live>
    {children}
  </div>
);
