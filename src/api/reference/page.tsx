/** The OpenAPI document as one page, with no script and nothing to load. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { render } from 'preact-render-to-string';
import { nameIn, type Schema } from '../contract/components.js';
import type { OpenApiDocument } from '../contract/openapi.js';
import { CallSection, pretty, type Route } from './call.js';
import { Fields, Prose, Sample, Section, Words } from './parts.js';
import { Walkthrough } from './walkthrough.js';

const STYLES = readFileSync(new URL('page.css', import.meta.url), 'utf8');

export const REFERENCE_POLICY = `default-src 'none'; style-src 'sha256-${createHash('sha256').update(STYLES).digest('base64')}'`;

/** The objects that a reader looks up. The rest are reached from these. */
const IN_MENU = ['Transfer', 'Status', 'FailureCode', 'TransferEvent', 'EventType', 'Problem', 'ProblemCode'];

function routesOf({ paths, webhooks }: OpenApiDocument): Route[] {
  const served = Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => ({ method, path, operation })),
  );
  return [{ method: 'post', path: undefined, operation: webhooks.event.post }, ...served];
}

/** Operations with one summary are one call, such as a callback by any of its methods and paths. */
function callsUnder(tag: string, routes: Route[]): [Route, ...Route[]][] {
  const calls = new Map<string, [Route, ...Route[]]>();
  for (const route of routes.filter(({ operation }) => operation.tags.includes(tag))) {
    const { summary } = route.operation;
    calls.set(summary, [...(calls.get(summary) ?? []), route] as [Route, ...Route[]]);
  }
  return [...calls.values()];
}

/** All but the request bodies, which are shown with their calls. */
function objectsOf({ components }: OpenApiDocument, routes: Route[]): [string, Schema][] {
  const bodies = routes.map(
    ({ path, operation }) => path && operation.requestBody?.content['application/json']?.schema.$ref,
  );
  const shown = new Set(bodies.map((ref) => ref && nameIn(ref)));
  return Object.entries(components.schemas).filter(([name]) => !shown.has(name));
}

const ObjectSection = ({ name, schema }: { name: string; schema: Schema }) => (
  <Section id={name} samples={schema.examples?.map((example) => <Sample title={name} text={pretty(example)} />)}>
    <h3>{name}</h3>
    <Prose text={schema.description} />
    <Words schema={schema} />
    <Fields schema={schema} />
  </Section>
);

const Heading = ({ name, description }: { name: string; description: string }) => (
  <header id={name}>
    <h2>{name}</h2>
    <Prose text={description} />
  </header>
);

type Group = { name: string; description: string; calls: ReturnType<typeof callsUnder> };

const Menu = ({ groups }: { groups: Group[] }) => (
  <nav aria-label="Contents">
    <a class="brand" href="#top">
      momogate
    </a>
    <a href="#examples">Running the examples</a>
    {groups.map(({ name, calls }) => [
      <a class="group" href={`#${name}`}>
        {name}
      </a>,
      calls.map(([{ operation }]) => <a href={`#${operation.operationId}`}>{operation.summary}</a>),
    ])}
    <a class="group" href="#Objects">
      Objects
    </a>
    {IN_MENU.map((name) => (
      <a href={`#${name}`}>{name}</a>
    ))}
  </nav>
);

function Page({ document }: { document: OpenApiDocument }) {
  const { info, servers, tags } = document;
  const routes = routesOf(document);
  const groups = tags.map((tag) => ({ ...tag, calls: callsUnder(tag.name, routes) }));
  return (
    <html lang="en">
      <head>
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{info.title}</title>
        <style dangerouslySetInnerHTML={{ __html: STYLES }} />
      </head>
      <body>
        <Menu groups={groups} />
        <main>
          <header id="top">
            <h1>{info.title}</h1>
            <small>
              Version {info.version} · <a href="openapi.json">openapi.json</a>
            </small>
          </header>
          <Section id="introduction" samples={servers.map(({ url }) => <Sample title="Base URL" text={url} />)}>
            <Prose text={info.description} />
          </Section>
          <Walkthrough url={servers[0]?.url ?? ''} />
          {groups.map((group) => [
            <Heading {...group} />,
            group.calls.map((call) => <CallSection document={document} routes={call} />),
          ])}
          <Heading name="Objects" description="What the answers and the events are made of." />
          {objectsOf(document, routes).map(([name, schema]) => (
            <ObjectSection name={name} schema={schema} />
          ))}
        </main>
      </body>
    </html>
  );
}

export const referencePage = (document: OpenApiDocument): string =>
  `<!doctype html>${render(<Page document={document} />)}`;
