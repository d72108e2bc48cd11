import type { Gateway } from '../runtime/gateway.js';
import type { Change } from '../store/group.js';

/** Thrown to have the writer drop a draft that it would otherwise commit. */
class Rehearsed<Result> extends Error {
  constructor(readonly result: Result) {
    super('A dry run stores nothing');
  }
}

/** Decides a change on what is stored now, and resolves with its result. Nothing is committed. */
export function rehearse<Result>({ writer }: Gateway, change: Change<Result>): Promise<Result> {
  return writer
    .submit<never>({
      ...change,
      decide(draft, desk) {
        throw new Rehearsed(change.decide(draft, desk));
      },
    })
    .catch((error: unknown) => {
      if (error instanceof Rehearsed) return error.result as Result;
      throw error;
    });
}
