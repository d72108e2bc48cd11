import { expect } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';

/** Makes a schema strict. The document allows for future fields and values, but today's replies must have none. */
const closed = (_key, node) => {
  if (node?.['x-extensible-enum']) return { ...node, enum: node['x-extensible-enum'] };
  return node?.type === 'object' && node.properties ? { ...node, additionalProperties: false } : node;
};

/** Returns a function that lists what is wrong with a value. Ajv shares no code with zod, which wrote the schemas. */
export function validatorOf(document, { strict = true } = {}) {
  const components = JSON.parse(JSON.stringify(document.components), strict ? closed : undefined);
  const ajv = addFormats(new Ajv2020({ strict: false, allErrors: true }));
  const compiled = new Map();
  return (schema, value) => {
    const key = JSON.stringify(schema);
    if (!compiled.has(key)) compiled.set(key, ajv.compile({ ...schema, components }));
    const validate = compiled.get(key);
    return validate(value) ? [] : validate.errors.map((error) => ({ ...error, value }));
  };
}

export const operationsIn = ({ paths }) =>
  Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => ({ method: method.toUpperCase(), path, ...operation })),
  );

/** Checks each later request and reply of the rig against the document, and notes which ones it has seen. */
export function holdToDocument(rig, document) {
  const mistakesIn = validatorOf(document);
  const seen = { answers: new Set(), codes: new Set() };
  const http = rig.http.bind(rig);

  function checkRequest({ requestBody, parameters = [] }, url, body) {
    const sent = body && JSON.parse(JSON.stringify(body));
    if (requestBody && sent) expect(mistakesIn(requestBody.content['application/json'].schema, sent)).toEqual([]);
    const known = parameters.filter((one) => one.in === 'query').map(({ name }) => name);
    expect(known).toEqual(expect.arrayContaining([...url.searchParams.keys()]));
  }

  function checkAnswer({ operationId, responses }, { status, headers, body, text }) {
    const response = responses[status];
    if (!response) throw new Error(`${operationId} does not list the status ${status}: ${text}`);
    const { schema } = response.content[headers.get('content-type').split(';')[0]] ?? response.content['*/*'];
    expect(mistakesIn(schema, body ?? text)).toEqual([]);
    expect([...headers.keys()]).toEqual(
      expect.arrayContaining(Object.keys(response.headers).map((name) => name.toLowerCase())),
    );
    if (status >= 400) expect(response['x-problem-codes']).toContain(body.code);
    seen.answers.add(`${operationId} ${status}`);
  }

  rig.http = async (method, path, options) => {
    const answer = await http(method, path, options);
    const url = new URL(path, rig.setup.urls.publicUrl);
    const operation = operationsIn(document).find(
      (one) => one.method === method && new RegExp(`^${one.path.replace(/\{\w+\}/g, '[^/]+')}$`).test(url.pathname),
    );
    if (operation) checkAnswer(operation, answer);
    else expect(mistakesIn({ $ref: '#/components/schemas/Problem' }, answer.body)).toEqual([]);
    if (answer.status < 400) checkRequest(operation, url, operation.security ? undefined : options.body);
    else seen.codes.add(answer.body.code);
    return answer;
  };
  return seen;
}
