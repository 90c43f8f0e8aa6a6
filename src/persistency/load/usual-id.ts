import { usualIdPropertyOf } from '../../space/entries/identity.js';

/** Of these properties, the one that keys an entry of an undeclared type whenever it has a value. */
export function usualIdAmong(properties: readonly string[]): string | undefined {
  return usualIdPropertyOf(Object.fromEntries(properties.map((name) => [name, true])));
}
