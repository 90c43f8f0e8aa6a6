// What the Java methods of an endpoint are given.
import { type EntryId, textOfId } from '../../query/ids.js';
import { classNamed } from '../../space/entries/graph/classes.js';
import { GraphCopy, instanceWith } from '../../space/entries/graph/copy.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import type { ChangedType } from '../change-batch.js';
import type { DataChange } from '../sync-endpoint.js';

/** Only the first three occur: an update always has the whole entry, and so has a removal. */
export const DataSyncOperationType = {
  WRITE: 'WRITE',
  UPDATE: 'UPDATE',
  REMOVE: 'REMOVE',
  PARTIAL_UPDATE: 'PARTIAL_UPDATE',
  REMOVE_BY_UID: 'REMOVE_BY_UID',
  CHANGE: 'CHANGE',
} as const;

export type DataSyncOperationType = keyof typeof DataSyncOperationType;

export interface SyncTypeDescriptor {
  getTypeName(): string;
  getTypeSimpleName(): string;
  getIdPropertyName(): string;
  getRoutingPropertyName(): string;
  isConcreteType(): boolean;
}

export interface IntroduceTypeData {
  getTypeDescriptor(): SyncTypeDescriptor;
}

interface SyncData {
  getSourceDetails(): { getName(): string };
}

export interface OperationsBatchData extends SyncData {
  getBatchDataItems(): DataSyncOperation[];
}

export interface TransactionData extends SyncData {
  getTransactionParticipantDataItems(): DataSyncOperation[];
  isConsolidated(): boolean;
}

export function descriptorOf({ typeName, idProperty, routingProperty, isClass }: ChangedType): SyncTypeDescriptor {
  return {
    getTypeName: () => typeName,
    getTypeSimpleName: () => typeName.replace(/^.*\./, ''),
    getIdPropertyName: () => idProperty,
    getRoutingPropertyName: () => routingProperty,
    isConcreteType: () => isClass,
  };
}

/** One change, under the names that it has in Java. */
export class DataSyncOperation {
  readonly change: DataChange;
  readonly #type: ChangedType;

  /** @internal */
  constructor(change: DataChange, type: ChangedType) {
    this.change = change;
    this.#type = { ...type, idProperty: change.idProperty };
  }

  getDataSyncOperationType(): DataSyncOperationType {
    return this.change.operation.toUpperCase() as DataSyncOperationType;
  }

  getSpaceId(): EntryId {
    return this.change.id;
  }

  getUid(): string {
    return `${this.change.typeName}^${textOfId(this.change.id)}`;
  }

  /** An instance of the entry's class, or a plain object if this process does not know that class. */
  getDataAsObject<Entry extends object = Record<string, unknown>>(): Entry {
    if (!this.#type.isClass) return this.getDataAsDocument() as Entry;
    const { typeName, properties } = this.change;
    const instance = instanceWith((classNamed(typeName) ?? Object).prototype as object, properties);
    new GraphCopy(properties, instance);
    return instance as Entry;
  }

  getDataAsDocument(): SpaceDocument {
    const { typeName, properties } = this.change;
    const document = new SpaceDocument(typeName, { ...properties });
    new GraphCopy(properties, document.properties, document);
    return document;
  }

  getTypeDescriptor(): SyncTypeDescriptor {
    return descriptorOf(this.#type);
  }

  supportsDataAsObject(): boolean {
    return this.#type.isClass;
  }

  supportsDataAsDocument(): boolean {
    return true;
  }

  supportsGetSpaceId(): boolean {
    return true;
  }

  supportsGetTypeDescriptor(): boolean {
    return true;
  }
}
