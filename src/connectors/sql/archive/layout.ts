import { Decimal } from '../../../query/decimal.js';
import { type DeclaredId, GENERATED_ID, idValueOf, usualIdPropertyOf } from '../../../query/ids.js';
import type { Row } from '../../archive.js';
import type { TablePath } from '../../mapping.js';
import { ANY_ID_FORMAT, FORMAT, nativeKeyIn, quote, STAMP } from '../../shared/archive-layout.js';
import { bytesIn } from '../../shared/chunks.js';
import { toJson } from '../../shared/json.js';
import { ValueError } from '../../shared/values.js';
import type { ServerColumn, ServerTable } from '../dialect.js';
import type { ArchiveDialect, ColumnChange, TableChange } from './dialect.js';
import { digitsOf, exactEncoder } from './exact-values.js';
import { commentFor, holdsJsonText, type Kind, kindIn, widen } from './kinds.js';
import { findKey, lacksKey, markFor, type NamedColumn, nameOf, placeOf } from './names.js';

/** Where a type is archived, and what is there. */
export interface Site {
  readonly path: TablePath;
  readonly typeName: string;
  readonly declaredId: DeclaredId;
  readonly table: ServerTable | undefined;
  /** Undefined until a handler has written to the table. */
  readonly format: number | undefined;
}

interface Column extends ColumnChange, NamedColumn {
  readonly encode: (value: unknown) => unknown;
}

/** The value for each column of a layout, or undefined where the entry has none. */
export type Cells = unknown[];

/** The columns of a table and the property that goes in each, as they are or as some entries need them to be. */
export class Layout {
  private constructor(
    readonly site: Site,
    private readonly dialect: ArchiveDialect,
    readonly columns: Column[],
    /** The places of the columns that hold the id, and the properties that they are named after. */
    readonly key: readonly number[],
    private readonly keyNames: readonly string[],
    readonly stampAt: number,
    private readonly places = new Map<string, number>(),
  ) {}

  static of(site: Site, dialect: ArchiveDialect): Layout {
    const { path, typeName, declaredId, table } = site;
    const format = site.format ?? (table || declaredId ? FORMAT : ANY_ID_FORMAT);
    const columns = table
      ? table.columns.map((stored) => storedColumn(stored, dialect))
      : (declaredId ?? [GENERATED_ID]).map((part) => newColumn(dialect.naming.column(part)));
    // A partitioned table has the columns that it is partitioned by in each of its keys.
    const keyOf = (isExact: boolean) =>
      findKey(declaredId, format === ANY_ID_FORMAT, columns, dialect.naming, (names) =>
        (table?.keys ?? [names]).some(
          (key) => (!isExact || key.length === names.length) && names.every((name) => key.includes(name)),
        ),
      );
    const found = keyOf(true) ?? keyOf(false);
    if (!found) throw lacksKey(`The table ${quote(path.join('.'))}`, declaredId);
    if (!columns.some(({ name }) => name === STAMP)) {
      columns.push({ ...newColumn(STAMP), type: 'bigint', comment: markFor(format, typeName), isMovable: false });
    }
    const key = found.key.map((column) => columns.indexOf(column));
    return new Layout(site, dialect, columns, key, found.keyNames, columns.map(nameOf).indexOf(STAMP));
  }

  /** What the table lacks to be as this layout says. */
  get change(): TableChange {
    const { path, table } = this.site;
    const columns = this.columns.filter(
      ({ stored, name, comment }) => stored?.name !== name || stored.comment !== comment,
    );
    return { path, isNew: !table, key: this.key.map((at) => this.columns[at]!.name), columns };
  }

  /** Whether the table itself refuses a second row for an id. */
  get isIdUnique(): boolean {
    const names = this.key.map((at) => this.columns[at]!.name);
    return this.site.table!.keys.some((key) => key.length > 0 && key.every((name) => names.includes(name)));
  }

  /** Undefined if the row needs a new or a wider column. A ValueError names a value that cannot be stored. */
  cellsOf(row: Row): Cells | undefined {
    return this.#encode(row, false);
  }

  /** A layout that takes the row. */
  with(row: Row): Layout {
    if (this.cellsOf(row)) return this;
    const { site, dialect, columns, key, keyNames, stampAt, places } = this;
    const copy = new Layout(site, dialect, [...columns], key, keyNames, stampAt, new Map(places));
    copy.#encode(row, true);
    return copy;
  }

  #encode(row: Row, mayChange: boolean): Cells | undefined {
    const { key, keyNames } = this;
    const { properties } = row;
    const cells: Cells = this.columns.map(() => undefined);
    let property = '';
    try {
      for (let part = 0; part < key.length; part++) {
        property = keyNames[part]!;
        const id = nativeKeyIn(row, keyNames, part);
        if (!this.#put(cells, key[part]!, id, mayChange)) return undefined;
        if (typeof id === 'string') checkNumeral(id, this.columns[key[part]!]!);
        if (this.columns[key[part]!]!.kind) this.dialect.checkKey?.(cells[key[part]!] as string, key.length);
      }
      cells[this.stampAt] = digitsOf(row.stamp);
      const values = Object.values(properties);
      let place = 0;
      for (property of Object.keys(properties)) {
        const value = values[place++];
        if (value === undefined || this.#isInKey(property, row)) continue;
        const at = this.places.get(property) ?? this.#place(property, mayChange && value !== null);
        // A column appears with its first value.
        if (at === undefined && value === null) continue;
        if (at === undefined || !this.#put(cells, at, value, mayChange)) return undefined;
      }
    } catch (error) {
      throw ValueError.under(property, error);
    }
    this.#checkSize(cells);
    return cells;
  }

  /** In a user's table, the key `id` is also the column of an id that is spelt `Id`. */
  #isInKey(property: string, { properties }: Row): boolean {
    const { keyNames } = this;
    if (keyNames.includes(property)) return true;
    if (this.site.declaredId || keyNames[0] === GENERATED_ID) return false;
    return property !== GENERATED_ID && property === usualIdPropertyOf(properties);
  }

  #put(cells: Cells, at: number, value: unknown, mayChange: boolean): boolean {
    let column = this.columns[at]!;
    if (cells[at] !== undefined) throw new ValueError(`shares the column ${quote(column.name)} with another`);
    if (value === null) {
      cells[at] = null;
      return true;
    }
    const kind = column.isUsers ? undefined : widen(column.kind, value);
    if (kind && kind !== column.kind) {
      if (!mayChange) return false;
      column = this.columns[at] = { ...column, ...this.#holding(kind, this.key.includes(at)) };
    }
    cells[at] = column.encode(value);
    return true;
  }

  #holding(kind: Kind, isKey: boolean) {
    const type = this.dialect.typeFor(kind, isKey ? this.key.length : 0);
    return { kind, type, comment: commentFor(kind), encode: encoderFor(type, kind, this.dialect) };
  }

  #place(property: string, mayAdd: boolean): number | undefined {
    const { columns, dialect } = this;
    const key = this.key.map((at) => columns[at]!);
    const place = placeOf(property, columns, key, dialect.naming);
    if (!place.column) {
      if (!mayAdd) return undefined;
      if (columns.length >= dialect.mostColumns) {
        throw new ValueError(`needs a column, and a table has at most ${dialect.mostColumns}`);
      }
      const { name, displaced } = place;
      if (displaced) columns[columns.indexOf(displaced)] = { ...displaced, name: dialect.naming.twin(displaced.name) };
      columns.push(newColumn(name));
    }
    const at = place.column ? columns.indexOf(place.column) : columns.length - 1;
    if (place.column?.stored?.isGenerated || place.column?.stored?.isIdentity) {
      throw new ValueError('has a column that the database fills itself');
    }
    this.places.set(property, at);
    return at;
  }

  /** A server hangs up on a request that is too large, which would pass for an outage. */
  #checkSize(cells: Cells): void {
    const most = this.site.table?.mostBytes ?? Infinity;
    if (3 * bytesIn(cells) <= most) return;
    const sizes = cells.map((cell) => (typeof cell === 'string' ? Buffer.byteLength(cell) : bytesIn([cell])));
    if (sizes.reduce((sum, size) => sum + size) <= most) return;
    const largest = this.columns[sizes.indexOf(sizes.reduce((one, other) => Math.max(one, other)))]!;
    throw ValueError.under(
      largest.name,
      new ValueError(`makes the row larger than the ${most} bytes that the server takes`),
    );
  }
}

/** A decimal column holds `1`, `'1'` and `'1.0'` equal. The number gets the row, or else the shortest numeral. */
function checkNumeral(id: string, { isUsers, stored, type }: Column): void {
  if (!isUsers || !stored!.isNumeric || (Decimal.isValid(id) && idValueOf(new Decimal(id)) === id)) return;
  throw new ValueError(`is text that its ${type} column would take for another id. Write it as a number`);
}

/** It gets its kind with its first value. */
function newColumn(name: string): Column {
  const unset = { stored: undefined, storedKind: undefined, kind: undefined };
  return { name, type: '', comment: '', ...unset, isUsers: false, isMovable: true, encode: String };
}

function storedColumn(stored: ServerColumn, dialect: ArchiveDialect): Column {
  const { name, type, comment } = stored;
  const kind = kindIn(comment);
  const encode = kind ? encoderFor(type, kind, dialect) : exactEncoder(type, dialect, (value) => stored.encode(value));
  const isUsers = !kind && name !== STAMP;
  return { name, type, comment, stored, storedKind: kind, kind, isUsers, isMovable: kind !== undefined, encode };
}

/** A column of the handler may hold JSON as text, or a long number as text inside its JSON. */
function encoderFor(type: string, kind: Kind, dialect: ArchiveDialect): Column['encode'] {
  const encode = exactEncoder(type, dialect);
  const isText = holdsJsonText(type, kind);
  if (!isText && type !== 'json') return encode;
  return (value) => {
    const json = toJson(value);
    const text = isText ? json : (dialect.exactJson?.(json) ?? json);
    dialect.checkJson(text, type);
    return isText ? encode(text) : text;
  };
}
