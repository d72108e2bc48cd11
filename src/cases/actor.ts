import { hostname, userInfo } from 'node:os';

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container often runs under an id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

/**
 * Names who runs this process, for the audit log: `ama as momogate@pay-1 (command line)`. The person's name comes from
 * the environment, which anyone can set, so the operating system's user is always given too.
 */
export function whoRuns(what: string): string {
  const { MOMOGATE_ACTOR, SUDO_USER } = process.env;
  const person = (MOMOGATE_ACTOR || SUDO_USER)?.slice(0, 64);
  return `${person ? `${person} as ` : ''}${systemUser()}@${hostname()} (${what})`;
}
