/** One call's section of the reference page. */
import { nameIn, type Schema } from '../contract/components.js';
import type { OpenApiDocument } from '../contract/openapi.js';
import type { Content, Operation, Response } from '../contract/operation.js';
import { Field, Fields, Prose, Sample, Section, TypeName } from './parts.js';
import { variableFor } from './walkthrough.js';

/** A path that is undefined is the app's own, to which the gateway sends a webhook. */
export type Route = { method: string; path: string | undefined; operation: Operation };

const schemaIn = (content: Content | undefined): Schema | undefined => content?.['application/json']?.schema;

const resolve = (document: OpenApiDocument, schema: Schema | undefined): Schema | undefined =>
  schema?.$ref ? document.components.schemas[nameIn(schema.$ref)] : schema;

export const pretty = (value: unknown): string => JSON.stringify(value, null, 2);

function curl(url: string, { path = '', operation }: Route, body: unknown): string {
  const needed = operation.parameters?.filter(({ required }) => required) ?? [];
  const query = needed.filter((one) => one.in === 'query').map(({ name }) => `${name}=$${name.toUpperCase()}`);
  return [
    `curl "${url}${path.replace('{id}', () => `$${variableFor(path)}`)}${query.length > 0 ? `?${query.join('&')}` : ''}"`,
    '-H "Authorization: Bearer $API_KEY"',
    ...needed.filter((one) => one.in === 'header').map(({ name }) => `-H "${name}: ${operation.operationId}-2041"`),
    ...(body ? ['-H "Content-Type: application/json"', `-d '${pretty(body).replaceAll('\n', '\n  ')}'`] : []),
  ].join(' \\\n  ');
}

function Answer({ status, response }: { status: string; response: Response }) {
  const schema = schemaIn(response.content);
  const headers = Object.keys(response.headers ?? {}).filter((name) => name !== 'X-Request-Id');
  return (
    <div>
      <dt>
        <code>{status}</code>
        <small>{schema && <TypeName schema={schema} />}</small>
        {headers.length > 0 && <small>with {headers.join(', ')}</small>}
      </dt>
      <dd>
        <Prose text={response.description} />
      </dd>
    </div>
  );
}

function Answers({ responses }: Pick<Operation, 'responses'>) {
  const all = Object.entries(responses);
  const problems = all.filter(([, response]) => response['x-problem-codes']);
  const others = all.filter(([, { content }]) => !content?.['application/problem+json']);
  const list = (entries: typeof all) => (
    <dl>
      {entries.map(([status, response]) => (
        <Answer status={status} response={response} />
      ))}
    </dl>
  );
  return (
    <>
      <h4>Answers</h4>
      {list(others)}
      {problems.length > 0 && (
        <details>
          <summary>Errors: {problems.map(([status]) => status).join(', ')}</summary>
          {list(problems)}
        </details>
      )}
    </>
  );
}

function Inputs({ parameters = [], body }: { parameters: Operation['parameters']; body: Schema | undefined }) {
  const inPlace = (place: string) => parameters.filter((parameter) => parameter.in === place);
  return (
    <>
      {[...new Set(parameters.map((parameter) => parameter.in))].map((place) => (
        <>
          <h4>{place}</h4>
          <dl>
            {inPlace(place).map(({ name, schema, description, required }) => (
              <Field name={name} schema={{ ...schema, description }} note={required && 'required'} />
            ))}
          </dl>
        </>
      ))}
      {Object.keys(body?.properties ?? {}).length > 0 && <h4>Body</h4>}
      {body && <Fields schema={body} inRequest />}
    </>
  );
}

/** `routes` are the ways to make the one call. */
export function CallSection({ document, routes }: { document: OpenApiDocument; routes: [Route, ...Route[]] }) {
  const [route] = routes;
  const { operationId, summary, description, parameters, requestBody, responses, security } = route.operation;
  const body = resolve(document, schemaIn(requestBody?.content));
  const [example] = body?.examples ?? [];

  const samples = [
    !security && <Sample title="Request" text={curl(document.servers[0]?.url ?? '', route, example)} />,
    !route.path && <Sample title="Body" text={pretty(example)} />,
  ];
  return (
    <Section id={operationId} samples={samples}>
      <h3>{summary}</h3>
      {[...new Set(routes.map(({ path }) => path))].map((path) => (
        <div class="route">
          {routes.map(({ method, ...own }) => own.path === path && <b class={method}>{method.toUpperCase()}</b>)}
          <code>{path ?? 'to your webhook URL'}</code>
        </div>
      ))}
      <Prose text={description} />
      <Inputs parameters={routes.length === 1 ? parameters : []} body={body} />
      <Answers responses={responses} />
    </Section>
  );
}
