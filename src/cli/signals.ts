/** Stops gracefully on the first SIGINT or SIGTERM, and at once on the second. */
export function stopOnSignal(stop: () => Promise<void>): void {
  let stopping = false;
  const onSignal = () => {
    if (stopping) process.exit(1);
    // Ctrl-C reaches this process twice when npm runs it: once from the terminal, and once passed on.
    setTimeout(() => (stopping = true), 500).unref();
    void stop().then(() => process.exit(0));
  };
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
}
