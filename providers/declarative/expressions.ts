/** CEL expressions, type-checked when a definition is loaded. */
import { type ASTNode, type ObjectSchema, ParseError, type ParseResult } from '@marcbachmann/cel-js';
import { argumentMistake, functions } from './functions.js';
import type { Place } from './mistakes.js';

/** The names that an expression may use, with their CEL types. */
export type Scope = Record<string, string | ObjectSchema>;
export type Variables = Record<string, unknown> & { [WITNESS]?: (value: unknown, uses: string[]) => void };
/** `uses` lists the variables and fields that the expression reads, such as `phone` and `phone.digits`. */
export type Expression = { source: string; uses: string[]; evaluate(variables: Variables): unknown };

/** The kind of value that an expression must give, which depends on where it is written. */
type Wanted = 'text' | 'json' | 'condition';

/**
 * The key of an optional listener among the variables. It is called with each expression's result and the names that
 * the expression used, so that a request can find out which of its values were made from secrets.
 */
export const WITNESS = Symbol('witness');

const RESULTS: Record<Wanted, { types: RegExp; fix: string }> = {
  text: { types: /^(string|int|bool|dyn)$/, fix: 'text' },
  json: { types: /^(string|int|bool|dyn|null|JsonNumber|list.*|map.*)$/, fix: 'text, number(...), a list or a table' },
  condition: { types: /^(bool|dyn)$/, fix: 'true or false' },
};

export function compileExpression(source: string, place: Place, scope: Scope, wanted: Wanted): Expression {
  const parsed = parse(source, scope);
  const nodes = parsed instanceof ParseError ? [] : descendants(parsed.ast);
  const mistake =
    parsed instanceof ParseError
      ? `${parsed.summary}. Correct the syntax.`
      : (nodes.map(trapIn).find(Boolean) ?? typeMistake(parsed, scope, wanted));
  if (mistake) place.report(`In {{ ${source} }}: ${mistake}`);
  const uses = nodes.flatMap((node) => nameOf(node, scope) ?? []);
  return {
    source,
    uses,
    evaluate(variables) {
      try {
        if (parsed instanceof ParseError) throw parsed;
        const value = parsed(variables);
        variables[WITNESS]?.(value, uses);
        return value;
      } catch (error) {
        throw new Error(`{{ ${source} }} failed: ${(error as Error).message.split('\n')[0]}`, { cause: error });
      }
    },
  };
}

function nameOf(node: ASTNode, scope: Scope): string | undefined {
  if (node.op === 'id') return Object.hasOwn(scope, node.args) ? node.args : undefined;
  if (node.op !== '.') return undefined;
  const owner = nameOf(node.args[0], scope);
  return owner && `${owner}.${node.args[1]}`;
}

function parse(source: string, scope: Scope): ParseResult | ParseError {
  const environment = functions.clone();
  for (const [name, type] of Object.entries(scope)) {
    environment.registerVariable(typeof type === 'string' ? { name, type } : { name, schema: type });
  }
  try {
    return environment.parse(source);
  } catch (error) {
    if (error instanceof ParseError) return error;
    throw error;
  }
}

function typeMistake(parsed: ParseResult, scope: Scope, wanted: Wanted): string | undefined {
  const { type = '', error } = parsed.check();
  if (error?.code === 'unknown_variable')
    return `${error.summary}. Here you can use: ${Object.keys(scope).join(', ')}.`;
  if (error?.code === 'no_such_key') return `${error.summary}. ${fieldsOnOffer(parsed.ast, scope)}`;
  if (error) return `${error.summary}.`;
  if (RESULTS[wanted].types.test(type)) return undefined;
  const hint = type === 'bytes' ? ' Add .hex() or .base64().' : '';
  return `This gives ${type.startsWith('$') ? 'a group of fields' : type}, but must give ${RESULTS[wanted].fix}.${hint}`;
}

function fieldsOnOffer(ast: ASTNode, scope: Scope): string {
  const names = new Set(descendants(ast).flatMap((node) => (node.op === 'id' ? [node.args] : [])));
  const groups = Object.entries(scope).filter(([name, type]) => names.has(name) && typeof type !== 'string');
  return groups.map(([name, type]) => `Here ${name} has: ${Object.keys(type).join(', ') || 'nothing'}.`).join(' ');
}

/** Finds valid CEL that would silently give a wrong amount or status. */
function trapIn(node: ASTNode): string | undefined {
  const float =
    (node.op === 'call' && node.args[0] === 'double') || (node.op === 'value' && typeof node.args === 'number');
  if (float || node.op === '*' || node.op === '/') {
    return 'Fractions, * and / are not allowed. Let amounts.unit and amounts.decimals scale amounts.';
  }
  if (node.op === 'call') {
    const [name, given] = node.args;
    return argumentMistake(
      name,
      given.map((one) => (one.op === 'value' ? one.args : undefined)),
    );
  }
  if (node.op !== '==' && node.op !== '!=' && node.op !== 'in') return undefined;
  const sides = node.args.flatMap((side) => (side.op === 'list' ? side.args : [side]));
  const mixed = sides.some(isFromMessage) && sides.some((side) => side.op === 'value' && typeof side.args === 'bigint');
  return mixed
    ? "A provider's numbers are read as text. Put quotes round the number, as in body.code == '201'."
    : undefined;
}

function isFromMessage(node: ASTNode): boolean {
  if (node.op === '.' || node.op === '[]') return isFromMessage(node.args[0]);
  return node.op === 'id' && ['body', 'item', 'query'].includes(node.args);
}

function descendants(value: unknown): ASTNode[] {
  if (Array.isArray(value)) return value.flatMap(descendants);
  if (typeof value !== 'object' || value === null || !('op' in value)) return [];
  const node = value as ASTNode;
  return [node, ...descendants(node.args)];
}
