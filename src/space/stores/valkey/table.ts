import { createHash } from 'node:crypto';
import { inspect } from 'node:util';
import { pathOfMark } from '../../../query/marks.js';
import { indexName, isMultiValued, parsePath, pathOfProperty, readerOf, valuesAt } from '../../../query/path.js';
import type { IndexShape } from '../../../query/plan.js';
import type { Path, Properties } from '../../../query/syntax.js';
import { Kind, kindOf } from '../../../query/values.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { SHAPE_MARK, shapeOf } from '../../entries/upgrades/shape.js';
import type { Draft } from '../store.js';
import { escaped, sortKeyOf } from './sort-key.js';

/** An index as the grid records it. Writers maintain it from the start, and readers use it once it is `ready`. */
export interface IndexDescription {
  readonly paths: readonly string[];
  readonly unique: boolean;
  readonly ready: boolean;
}

export interface Index extends IndexShape {
  /** What its members start with. The lookup by id has none. */
  readonly prefix: string | undefined;
}

/** A type whose class has changed has an index on it. */
export const SHAPE_PATH = pathOfMark(SHAPE_MARK);

const IN_FULL = { sorted: true, depth: null, maxArrayLength: null, maxStringLength: null };

/** A type and its indexes, as one revision of a partition has them. Index 0 has no paths: it is write order. */
export class Table {
  /** How the scripts name the type. */
  readonly key: string;
  /** Everything that the planner may choose from. */
  readonly searchable: readonly Index[];
  readonly #columns;

  constructor(
    readonly type: SpaceType,
    readonly indexes: readonly IndexDescription[],
    /** The one property that holds the id of every entry, if there is one. */
    keyProperty: string | undefined,
  ) {
    this.key = escaped(type.name);
    this.#columns = indexes.map(({ paths: texts, unique, ready }, number) => {
      const paths = texts.map(parsePath);
      const ordered = !paths.some(isMultiValued);
      const isShape = texts[0] === SHAPE_PATH.text;
      return {
        prefix: `${number}:`,
        paths,
        unique,
        ready,
        ordered,
        isShape,
        readers: ordered ? paths.map(readerOf) : [],
      };
    });
    const ids = keyProperty === undefined ? [] : [pathOfProperty(keyProperty)];
    const byId = ids.map((path) => ({ prefix: undefined, paths: [path], ordered: false, unique: true }));
    this.searchable = [...byId, ...this.#columns.filter(({ ready }) => ready)];
  }

  /** The usable index on exactly these paths. */
  indexOn(paths: readonly Path[]): Index | undefined {
    return this.searchable.find((index) => index.ordered && indexName(index.paths) === indexName(paths));
  }

  /** The entry's FIFO group, its unique keys and its index keys, as a record has them. */
  keysOf(entry: Pick<Draft, 'type' | 'properties'>): string {
    const { properties } = entry;
    let uniques = '';
    let keys = '';
    for (const { prefix, paths, unique, ordered, readers, isShape } of this.#columns) {
      if (isShape) {
        keys += `${prefix}${sortKeyOf(shapeOf(entry) || undefined)}\x02`;
        continue;
      }
      if (!ordered) {
        for (const key of new Set(valuesAt(paths[0]!, properties).map(sortKeyOf))) keys += `${prefix}${key}\x02`;
        continue;
      }
      keys += prefix;
      for (const read of readers) keys += sortKeyOf(read(properties));
      keys += '\x02';
      const values = unique && readers.map((read) => read(properties));
      // As in SQL, null equals nothing.
      if (values && values.every((value) => kindOf(value) !== Kind.absent)) {
        uniques += `${prefix}${values.map(uniqueKeyOf).join('')}\x02`;
      }
    }
    return `${this.groupOf(properties)}\x03${uniques}\x03${keys}`;
  }

  groupOf(properties: Properties): string {
    const { groupPath } = this.type;
    return groupPath ? sortKeyOf(valuesAt(groupPath, properties)[0]) : '';
  }
}

function uniqueKeyOf(value: unknown): string {
  if (kindOf(value) !== Kind.other) return sortKeyOf(value);
  return sortKeyOf(value) + createHash('sha256').update(inspect(value, IN_FULL)).digest('hex');
}
