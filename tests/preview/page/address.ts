/** What a dashboard would hold comes from the page's address. */
export const parameters = new URLSearchParams(location.search);

export function remember(name: string, value: string): void {
  parameters.set(name, value);
  history.replaceState(null, '', `?${parameters}`);
}

export function savedQuery(name: string): object | undefined {
  try {
    return Object(JSON.parse(parameters.get(name) ?? ''));
  } catch {
    return undefined;
  }
}
