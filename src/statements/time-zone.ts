import type { Account } from '../accounts/account.js';

type ZonedLocale = Intl.Locale & { timeZones?: string[]; getTimeZones?(): string[] | undefined };

/** The zone of the account's country, if it has exactly one. Otherwise a test account uses UTC, and a live one has none. */
export function localZoneOf({ country, config }: Account): string | undefined {
  const locale: ZonedLocale | undefined = country === undefined ? undefined : new Intl.Locale(`und-${country}`);
  // Node 20 has the property, and later releases the method.
  const zones = locale?.getTimeZones?.() ?? locale?.timeZones ?? [];
  if (zones.length === 1) return zones[0];
  return config.mode === 'test' ? 'UTC' : undefined;
}

/** The time zone in which an account's statements divide their days. */
export function statementZoneOf(account: Account | undefined): string {
  if (!account) return 'UTC';
  const { statement, adapter } = account.config;
  const shipped = adapter.statements?.find(({ foreign }) => !foreign);
  return statement?.time_zone ?? shipped?.time_zone ?? localZoneOf(account) ?? 'UTC';
}
