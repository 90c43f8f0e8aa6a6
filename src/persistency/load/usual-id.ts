import { usualIdPropertyOf } from '../../space/identity.js';

/** The id of a type that declares none. It goes by names, as the first row may be one whose id is null. */
export function usualIdAmong(properties: readonly string[]): string | undefined {
  return usualIdPropertyOf(Object.fromEntries(properties.map((name) => [name, true])));
}
