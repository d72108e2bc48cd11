/** As `Promise.all`, but a failure is thrown only once all the work has ended, so that nothing is torn down under it. */
export async function allOf(work: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}
