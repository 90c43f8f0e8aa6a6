import { randomUUID } from 'node:crypto';
import { SQLQuery } from '../../../../query/sql-query.js';
import type { Properties } from '../../../../query/syntax.js';
import { ChangeSet, type EditRecord } from '../../../api/change-set.js';
import { draftOf, propertiesOf } from '../../../entries/entry-forms.js';
import { SpaceDocument } from '../../../entries/space-document.js';
import type { SpaceType } from '../../../entries/types/space-type.js';
import type { TypeRegistry } from '../../../entries/types/type-registry.js';
import { FIRST_SHAPE, setStoredShape, shapeOf } from '../../../entries/upgrades/shape.js';
import { Misses } from '../../../transactions/misses.js';
import { INCOMING } from '../../forwarding.js';
import type { ChangeRequest, Draft, StoredEntry, WriteCall, WriteMode } from '../../store.js';
import { draftFromPayload, payloadOf, tailOf } from '../record.js';
import { idKeyOf } from '../sort-key.js';
import { Table } from '../table.js';
import { WRITE_ORDER } from '../type-description.js';

/** A forwarded write or change, as it is stored. An upsert has both parts. */
interface Stored {
  readonly typeName: string;
  /** A lease of null is for ever. */
  readonly write?: {
    payload: string;
    bytes: number;
    version: number;
    mode: WriteMode;
    lease: number | null;
    shape?: string;
  };
  readonly change?: {
    template: { where: string; parameters: readonly unknown[] } | { example: Properties };
    edits: readonly EditRecord[];
    lease: number | null;
  };
}

export interface Operation {
  readonly stored: StoredEntry;
  readonly type: SpaceType;
  /** With a change, it is for when that matches nothing. */
  readonly write: { readonly draft: Draft; readonly mode: WriteMode; readonly lease: number } | undefined;
  readonly change: (ChangeRequest & { readonly template: SQLQuery<object> | SpaceDocument }) | undefined;
}

/** Turns calls into the items of `3-forwarding.lua`, less their stamps, and the entries that those become into calls. */
export class OperationCodec {
  #table: Table | undefined;

  constructor(private readonly types: TypeRegistry) {}

  /** Declared at first use, so that a space that forwards nothing records nothing. */
  get table(): Table {
    return (this.#table ??= new Table(this.types.declare(INCOMING), [WRITE_ORDER], undefined));
  }

  encode(type: SpaceType, draft: Draft | undefined, call: WriteCall): string {
    const operation: Stored = {
      typeName: type.name,
      ...(draft && { write: storedWrite(draft, call) }),
      ...(call.change && { change: storedChange(call.change) }),
    };
    const { table } = this;
    const item = draftOf(new SpaceDocument(INCOMING.typeName, { id: randomUUID(), ...operation }), table.type);
    return `${idKeyOf(item.id)} ${tailOf(item, table)}`;
  }
}

export function operationIn(stored: StoredEntry, types: TypeRegistry): Operation {
  const { typeName, write, change } = stored.properties as unknown as Stored;
  const type = types.of(typeName);
  return {
    stored,
    type,
    write: write && {
      draft: draftIn(write, type),
      mode: write.mode,
      lease: write.lease ?? Infinity,
    },
    change: change && {
      template:
        'example' in change.template
          ? new SpaceDocument(typeName, change.template.example)
          : new SQLQuery(typeName, change.template.where, ...change.template.parameters),
      changes: ChangeSet.of(change.edits),
      lease: change.lease ?? Infinity,
    },
  };
}

function draftIn({ payload, bytes, version, shape }: NonNullable<Stored['write']>, type: SpaceType): Draft {
  const draft = { ...draftFromPayload(payload, type, bytes), version };
  setStoredShape(draft.properties, shape ?? FIRST_SHAPE);
  return draft;
}

function storedWrite(draft: Draft, { mode, lease, transaction }: WriteCall): NonNullable<Stored['write']> {
  // It is too late for a conflict by then, so what the transaction has found missing must not be overwritten.
  const mustBeNew = mode === 'update-or-write' && Misses.of(transaction)?.isMissing(draft);
  const { bytes, version } = draft;
  const shape = shapeOf(draft);
  return {
    payload: payloadOf(draft),
    bytes,
    version,
    mode: mustBeNew ? 'write-only' : mode,
    lease: finite(lease),
    ...(shape && { shape }),
  };
}

function storedChange({ template, changes, lease }: ChangeRequest): NonNullable<Stored['change']> {
  return {
    template:
      template instanceof SQLQuery
        ? { where: template.where, parameters: template.parameters }
        : { example: typeof template === 'object' ? { ...propertiesOf(template!) } : {} },
    edits: changes.records,
    lease: finite(lease),
  };
}

function finite(lease: number): number | null {
  return lease === Infinity ? null : lease;
}
