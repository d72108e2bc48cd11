/** Text and bodies with `{{ expressions }}` in them. */
import { escapeXml, exactNumber, parseXml } from '../../src/adapter/index.js';
import { compileExpression, type Expression, type Scope, type Variables } from './expressions.js';
import { JsonNumber } from './functions.js';
import { isUnquotedTemplate, type Place, QUOTE_IT } from './mistakes.js';

export type Piece = string | Expression;
export type Template<Result> = { uses: string[]; render(variables: Variables): Result };
export type TextTemplate = Template<string> & { pieces: Piece[] };

/** One value of a body or a table, and where it is written. */
export type Leaf = { place: Place; uses: string[] };
export type Tree<Result = unknown> = Template<Result> & { leaves: Leaf[] };

const PLACEHOLDER = /\{\{(.*?)\}\}(?!\})/s;

export const isTemplate = (source: string): boolean => source.includes('{{');

/** Returns the expression if the text is exactly one `{{ }}`, with nothing around it. */
export function soleExpression(source: string): string | undefined {
  const [before, expression, after, ...more] = source.trim().split(PLACEHOLDER);
  return before === '' && after === '' && more.length === 0 ? expression?.trim() : undefined;
}

/** `encode` receives each expression's value and its position among the pieces of the text. */
export function compileText(
  source: string,
  place: Place,
  scope: Scope,
  encode: (value: string, index: number) => string = (value) => value,
): TextTemplate {
  const parts = source.split(PLACEHOLDER);
  if (parts.some((part, index) => index % 2 === 0 && isTemplate(part))) place.report('Close each {{ with }}.');
  const pieces = parts
    .map((part, index) => (index % 2 ? compileExpression(part.trim(), place, scope, 'text') : part))
    .filter((piece) => piece !== '');
  return {
    pieces,
    uses: pieces.flatMap((piece) => (typeof piece === 'string' ? [] : piece.uses)),
    render: (variables) =>
      pieces
        .map((piece, index) => (typeof piece === 'string' ? piece : encode(textOf(piece, variables), index)))
        .join(''),
  };
}

export function textOf(piece: Piece, variables: Variables): string {
  if (typeof piece === 'string') return piece;
  const value = piece.evaluate(variables) ?? '';
  if (typeof value === 'string' || typeof value === 'bigint' || typeof value === 'boolean') return `${value}`;
  throw new Error(`{{ ${piece.source} }} did not give text`);
}

export function compileXml(source: string, place: Place, scope: Scope): Tree<string> {
  const template = compileText(source.trim(), place, scope, escapeXml);
  const blank = template.pieces.map((piece) => (typeof piece === 'string' ? piece : 'x')).join('');
  if (parseXml(blank) === undefined)
    place.report('This is not well-formed XML. Check that it has one root, and that each tag is closed.');
  const leaves = template.pieces.flatMap((piece) => (typeof piece === 'string' ? [] : { place, uses: piece.uses }));
  return { ...template, leaves };
}

/**
 * Compiles a body or a table of headers. A value whose expressions give empty text is left out, and so is a table whose
 * `$if` is false.
 */
export function compileTree(tree: unknown, place: Place, scope: Scope, as: 'json' | 'text'): Tree {
  if (isUnquotedTemplate(tree)) place.report(QUOTE_IT);
  if (typeof tree !== 'object' || tree === null) {
    const leaf = compileLeaf(tree, place, scope, as);
    return { ...leaf, leaves: [{ place, uses: leaf.uses }] };
  }
  if ('$if' in tree) {
    const { $if, ...table } = tree;
    const source = soleExpression(`${$if as string}`);
    if (!source) place.at('$if').report('Write one expression in "{{ }}".');
    const condition = compileExpression(source ?? 'true', place.at('$if'), scope, 'condition');
    const inner = compileTree(table, place, scope, as);
    return {
      ...inner,
      render: (variables) => (condition.evaluate(variables) === true ? inner.render(variables) : undefined),
    };
  }
  const branches = Object.entries(tree).map(([key, value]) => {
    const step = Array.isArray(tree) ? Number(key) : key;
    return [key, compileTree(value, place.at(step), scope, as)] as const;
  });
  return {
    uses: branches.flatMap(([, { uses }]) => uses),
    leaves: branches.flatMap(([, { leaves }]) => leaves),
    render(variables) {
      const entries = branches
        .map(([key, branch]) => [key, branch.render(variables)] as const)
        .filter(([, value]) => value !== undefined);
      return Array.isArray(tree) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
    },
  };
}

function compileLeaf(leaf: unknown, place: Place, scope: Scope, as: 'json' | 'text'): Template<unknown> {
  if (as === 'json' && (leaf === null || typeof leaf === 'boolean')) return { uses: [], render: () => leaf };
  const source = `${(leaf ?? '') as string}`;
  const sole = as === 'json' ? soleExpression(source) : undefined;
  if (sole !== undefined) {
    const expression = compileExpression(sole, place, scope, 'json');
    return { uses: expression.uses, render: (variables) => forJson(expression.evaluate(variables)) };
  }
  const template = compileText(source, place, scope);
  return { uses: template.uses, render: (variables) => template.render(variables) || (source ? undefined : '') };
}

function forJson(value: unknown): unknown {
  if (value instanceof JsonNumber) return value.digits ? exactNumber(value.digits) : undefined;
  if (Array.isArray(value)) return value.map(forJson);
  if (typeof value !== 'object' || value === null) return value === '' ? undefined : value;
  const entries: [string, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, inner]) => [key, forJson(inner)]));
}
