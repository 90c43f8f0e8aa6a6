import { inspect } from 'node:util';
import type { Class } from '../../common/decorators.js';
import { USUAL_IDS } from '../../query/ids.js';
import { pathsOf, testsOf } from '../../query/predicate.js';
import { QueryError } from '../../query/query-error.js';
import { bindQuery, bindTemplate, SQLQuery } from '../../query/sql-query.js';
import type { BoundQuery } from '../../query/syntax.js';
import { propertiesOf, typeOfEntry, entryOf, type Form } from '../entries/entry-forms.js';
import { projectionOf } from '../entries/graph/projection.js';
import { SpaceDocument } from '../entries/space-document.js';
import { propertyRulesOf } from '../entries/types/property-rules.js';
import type { SpaceType } from '../entries/types/space-type.js';
import type { TypeRegistry } from '../entries/types/type-registry.js';
import type { Selection, StoredEntry } from '../stores/store.js';
import { asSqlQuery, QueryByIds } from './id-query.js';

/**
 * Says which entries a call means: all of a type, those that meet a query, or those that equal an example.
 * `Object`, `{}` and null mean the entries of all types.
 */
export type Template<T extends object = SpaceDocument> = string | Class<T> | SQLQuery<T> | QueryByIds<T> | T;
export type AnyTemplate = Template<object> | null;

export interface BoundTemplate extends Selection {
  /** As the caller gave it, or the SQLQuery for a query by ids. */
  readonly source: unknown;
  readonly form: Form;
  readonly projections: readonly string[] | undefined;
}

interface OrderRequest {
  readonly fifo?: boolean | undefined;
  readonly grouped?: boolean | undefined;
  readonly consumer?: string | undefined;
}

export function formOf(type: Class | string): Form {
  return typeof type === 'function' && type !== Object ? type : 'as-written';
}

export function bind(template: unknown, types: TypeRegistry, request: OrderRequest = {}): BoundTemplate {
  if (template instanceof QueryByIds) {
    const byIds = template as QueryByIds<object>;
    return bind(asSqlQuery(byIds, types.of(byIds.type)), types, request);
  }
  const { type, query, form } = parse(template, types);
  for (const { steps } of pathsOf(query.condition)) type.names.noteQueried(steps[0] as string);
  const { fifo = false, grouped = false, consumer } = request;
  if (fifo && (type.fifo ?? 'off') === 'off') {
    throw new QueryError(`${type.name} keeps no FIFO order. Set fifo-support (fifo in code) to "operation" or "all".`);
  }
  if (grouped && !type.groupPath) {
    throw new QueryError(
      `${type.name} has no FIFO groups. Declare a fifo-grouping-property, or use @SpaceFifoGroupingProperty.`,
    );
  }
  if (grouped && isArranged(query)) throw new QueryError('FIFO grouping excludes ORDER BY, GROUP BY and ROWNUM');
  const projections = template instanceof SQLQuery ? template.projections : undefined;
  const { test, faultIn } = testsOf(query.condition);
  const isFifo = fifo || type.fifo === 'all';
  return { type, query, test, faultIn, fifo: isFifo, grouped, consumer, source: template, form, projections };
}

/** Makes a caller's own copies of the entries that a store has found. */
export function copierOf(form: Form, projections: readonly string[] | undefined): (stored: StoredEntry) => object {
  const projection = projections?.length ? projectionOf(projections) : undefined;
  return (stored) => entryOf(stored, form, projection);
}

export function isArranged({ groupBy, orderBy, offset, limit }: BoundQuery): boolean {
  return groupBy.length > 0 || orderBy.length > 0 || offset > 0 || limit < Infinity;
}

function parse(template: unknown, types: TypeRegistry): { type: SpaceType; query: BoundQuery; form: Form } {
  if (template instanceof SQLQuery) {
    const query = template as SQLQuery<object>;
    const type = types.of(query.type);
    return { type, query: bindQuery(query, idPropertiesOf(type)), form: formOf(query.type) };
  }
  if (meansEveryEntry(template)) return parse(Object, types);
  if (typeof template === 'string' || typeof template === 'function') {
    const type = template as Class | string;
    return { type: types.of(type), query: bindTemplate({}), form: formOf(type) };
  }
  const named = typeOfExample(template);
  const type = types.of(named);
  const example = { ...propertiesOf(template as object) };
  if (typeof named === 'function') propertyRulesOf(named)?.strip(example);
  if (type.versionProperty !== undefined) delete example[type.versionProperty];
  return {
    type,
    query: bindTemplate(example, idPropertiesOf(type)),
    form: template instanceof SpaceDocument ? 'document' : formOf(named),
  };
}

/** Java's `null` and `new Object()`. `undefined` is more likely a mistake, which `clear` would make costly. */
function meansEveryEntry(template: unknown): boolean {
  if (typeof template !== 'object') return false;
  return template === null || (template.constructor === Object && Reflect.ownKeys(template).length === 0);
}

/** The properties that can hold a whole id. */
function idPropertiesOf({ declaredId }: SpaceType): readonly string[] {
  return !declaredId ? USUAL_IDS : declaredId.length === 1 ? declaredId : [];
}

function typeOfExample(template: unknown): Class | string {
  try {
    return typeOfEntry(template);
  } catch {
    const shown = inspect(template, { depth: -1 });
    const message = `${shown} is no template. Use an SQLQuery, a SpaceDocument, a class, an instance or a type name.`;
    throw new QueryError(message);
  }
}
