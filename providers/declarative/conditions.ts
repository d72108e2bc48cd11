/** Conditions on a provider's message, such as `refused` and `when`. */
import { compileExpression, type Scope } from './expressions.js';
import { orProblem, type Place } from './mistakes.js';
import type { ConditionSpec } from './schema.js';
import { type Sources, textAt } from './selectors.js';
import { soleExpression } from './templates.js';
import type { Message } from './variables.js';

/** `holds` gives undefined when it cannot tell, as when an expression names a field that the message lacks. */
export type Condition = Sources & { holds(message: Message): boolean | undefined };

export function compileCondition(spec: ConditionSpec | undefined, place: Place, scope: Scope): Condition | undefined {
  if (spec === undefined) return undefined;
  if (typeof spec !== 'string') return tableCondition(spec, place);
  const source = soleExpression(spec);
  if (source === undefined) {
    place.report('Write a table of paths and values, such as { code: 201 }, or one expression in "{{ }}".');
    return undefined;
  }
  const expression = compileExpression(source, place, scope, 'condition');
  return {
    paths: [],
    variables: expression.uses,
    holds(message) {
      const { value } = orProblem(() => expression.evaluate(message));
      return typeof value === 'boolean' ? value : undefined;
    },
  };
}

function tableCondition(table: Record<string, string[]>, place: Place): Condition {
  const rows = Object.entries(table);
  if (rows.length === 0) place.report('An empty table would match every message. Add a path and its value.');
  const valueAt = (message: Message, path: string) =>
    path === 'http_status' ? message.http_status?.toString() : textAt(message.body, path);
  return {
    paths: Object.keys(table),
    variables: [],
    holds: (message) => rows.every(([path, values]) => values.includes(valueAt(message, path) ?? '')),
  };
}
