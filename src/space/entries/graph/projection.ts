import { list } from '../../../common/options.js';
import { isMultiValued, parsePath } from '../../../query/path.js';
import { QueryError } from '../../../query/query-error.js';
import type { Properties } from '../../../query/syntax.js';
import { SpaceDocument } from '../space-document.js';
import { hasMembers, instanceWith } from './copy.js';

/** Cuts properties down to some paths. The result shares its values with the original. */
export type Projection = (properties: Properties) => Properties;

export function projectionOf(texts: readonly string[]): Projection {
  const paths = list('projections', texts).map(parsePath);
  const many = paths.find(isMultiValued);
  if (many) throw new QueryError(`A projection cannot reach into a collection, as ${many.text} does`);
  const steps = paths.map((path) => path.steps as readonly string[]);
  return (properties) => pick(properties, steps) as Properties;
}

function pick(value: unknown, paths: readonly (readonly string[])[]): unknown {
  if (paths.some((path) => path.length === 0) || !hasMembers(value)) return value;
  if (value instanceof SpaceDocument) return new SpaceDocument(value.typeName, pick(value.properties, paths) as object);
  const picked = (value instanceof Map ? [...(value as Map<string, unknown>)] : Object.entries(value)).flatMap(
    ([name, member]): [string, unknown][] => {
      const rest = paths.filter((path) => path[0] === name).map((path) => path.slice(1));
      return rest.length > 0 ? [[name, pick(member, rest)]] : [];
    },
  );
  if (value instanceof Map) return new Map(picked);
  return instanceWith(Object.getPrototypeOf(value) as object | null, Object.fromEntries(picked));
}
