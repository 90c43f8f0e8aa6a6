import { SpaceUnitError } from '../common/errors.js';
import { didYouMean } from '../common/near-miss.js';
import { listNames } from './linker.js';
import type { Registry } from './registry.js';

/**
 * Makes definitions yield given objects. Each keeps its names and its class, so that whatever would have received the
 * original, by name or by type, receives the replacement. It is not injected, initialised or destroyed.
 */
export function replaceBeans(registry: Registry, replacements: Readonly<Record<string, unknown>>): void {
  for (const [name, replacement] of Object.entries(replacements)) {
    const definition = registry.find(name);
    if (!definition) {
      const hint = didYouMean(name, registry.names()) ?? `The beans are ${listNames(registry.definitions)}.`;
      throw new SpaceUnitError(`there is no bean named "${name}" to replace. ${hint}`);
    }
    if (definition.state === 'abstract') throw new SpaceUnitError(`bean "${name}" is abstract: replace its children`);
    if (replacement == null) throw new SpaceUnitError(`the replacement of bean "${name}" is ${String(replacement)}`);
    Object.assign(definition, { create: () => replacement, inputs: [], injections: [], lifecycles: [], dependsOn: [] });
  }
}
