import { ArchivePollingContainer } from '../../archive/archive-container.js';
import { DatabaseArchiveOperationHandler } from '../../archive/handlers/database-handler.js';
import { areSameArchives, type Scope, SPLIT_REMEDY, splitBetween } from '../../archive/overlap.js';
import { type Class, lineage } from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { bindQuery, bindTemplate, SQLQuery } from '../../query/sql-query.js';
import type { BoundQuery, Properties } from '../../query/syntax.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { typeOptionsOf } from '../../space/entries/types/decorators.js';
import { type BuiltInOptions, optionsOf, allOptionsOf } from '../built-in-options.js';
import { spaceOf } from '../os-core/space-proxy.js';
import type { ParserContext } from '../parser-context.js';
import { beanIn, wiredBeans } from '../static-values.js';

interface Archiver {
  readonly name: string;
  readonly container: BuiltInOptions;
  readonly space: unknown;
  readonly archives: readonly unknown[];
  readonly scope: Scope;
}

/** Reports containers that would split entries between two archives. What only a bean can tell is left to the start. */
export function checkOverlap(context: ParserContext): void {
  const archivers = allOptionsOf(ArchivePollingContainer, context).flatMap((container) => archiverOf(container) ?? []);
  for (const [at, later] of archivers.entries()) {
    for (const earlier of archivers.slice(0, at)) {
      if (earlier.space !== later.space || areSameArchives(earlier.archives, later.archives)) continue;
      const split = splitBetween([earlier.name, later.name], earlier.scope, later.scope);
      if (split) context.diagnostics.error(later.container.location, split, SPLIT_REMEDY);
    }
  }
}

function archiverOf(container: BuiltInOptions): Archiver | undefined {
  const { name, autoStart } = container.constants();
  const space = spaceOf(container);
  if (!space || typeof name !== 'string' || autoStart === false) return undefined;
  try {
    const archives = wiredBeans(container, 'archiveHandler').map(archiveOf);
    const scope = scopeOf(container);
    return archives.every(Boolean) && scope ? { name, container, space, archives, scope } : undefined;
  } catch (error) {
    // The handler or the query reports its own fault.
    if (error instanceof SpaceUnitError) return undefined;
    throw error;
  }
}

function archiveOf(handler: BeanDefinition | undefined): unknown {
  const options = optionsOf(handler);
  if (!options) return handler?.type && !(handler.type.prototype instanceof DatabaseArchiveOperationHandler) && handler;
  return options.builtIn.location?.(options);
}

function scopeOf(container: BuiltInOptions): Scope | undefined {
  const template = optionsOf(beanIn(container, 'template'));
  const known = (option: string, fallback?: unknown): unknown =>
    template?.given(option) ? template.known(option) : fallback;
  const scope = (type: unknown, { condition }: BoundQuery): Scope | undefined => {
    if (typeof type === 'string') return { lineage: [type], condition };
    if (typeof type !== 'function') return undefined;
    return { lineage: lineage(type as Class).map((ancestor) => typeOptionsOf(ancestor).typeName), condition };
  };
  if (template?.builtIn.type === SQLQuery) {
    const [where, parameters] = [known('where', ''), known('parameters', [])];
    if (typeof where !== 'string' || parameters === undefined) return undefined;
    return scope(known('entryType'), bindQuery(new SQLQuery('Entry', where, ...[parameters].flat())));
  }
  if (template?.builtIn.type === SpaceDocument) {
    const properties = known('properties', {});
    return properties === undefined ? undefined : scope(known('typeName'), bindTemplate(properties as Properties));
  }
  return scope(container.known('template'), bindTemplate({}));
}
