/** A value as a provisioning file may spell it. The backend reads all of these. */
export type Scalar = string | number | boolean | null;

/** A list, for which a lone value may stand. */
export type List = Scalar | Scalar[];

export function asList(value: List | undefined): string[] {
  return value === undefined || value === null ? [] : [value].flat().map((item) => String(item ?? ''));
}

export function asText(value: List | undefined, separator = ', '): string {
  return asList(value).join(separator);
}

export function unique<T>(items: T[]): T[] {
  return [...new Set(items)];
}

/** Splits at commas and white space. */
export function words(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}
