import { getTimeZone } from '@grafana/data';

/** Returns the IANA name of a dashboard's time zone, which may also be "browser", "utc", or blank for the user's. */
export function ianaZone(timeZone: string | undefined): string {
  const zone = getTimeZone({ timeZone });
  if (zone === 'browser') {
    return Intl.DateTimeFormat().resolvedOptions().timeZone;
  }
  return zone === 'utc' ? 'UTC' : zone;
}
