/** Stops waiting for `work` after `ms`, and gives what `otherwise` returns or throws. The work itself goes on. */
export function within<Result>(ms: number, work: Promise<Result>, otherwise: () => Result): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, Math.max(0, ms)))).then(otherwise);
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
