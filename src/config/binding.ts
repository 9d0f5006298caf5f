import { inSection, type SectionName, sectionOf, type Values } from './settings';
import type { ClusterForm } from './useSettings';

/** An object of settings, and the way to change it. */
export interface Binding {
  values: Values;
  change: (change: Values) => void;
}

/** Binds a cluster's own values, or those of one of its sections. */
export function bind({ cluster, change }: ClusterForm, section?: SectionName): Binding {
  return section
    ? { values: sectionOf(cluster, section), change: (values) => change(inSection(cluster, section, values)) }
    : { values: cluster, change };
}
