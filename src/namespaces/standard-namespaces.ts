import { beansNamespace } from './beans/namespace.js';
import { contextNamespace } from './context/namespace.js';
import type { Namespace } from './namespace.js';
import { archiveCassandraNamespace, archiveNamespace } from './os-archive/namespace.js';
import { coreNamespace } from './os-core/namespace.js';
import { eventsNamespace } from './os-events/namespace.js';
import { remotingNamespace } from './os-remoting/namespace.js';
import { slaNamespace } from './os-sla/namespace.js';
import { txNamespace } from './tx/namespace.js';
import { utilNamespace } from './util/namespace.js';

/** The namespaces that every unit may use. */
export const STANDARD_NAMESPACES: readonly Namespace[] = [
  beansNamespace,
  contextNamespace,
  utilNamespace,
  txNamespace,
  coreNamespace,
  eventsNamespace,
  archiveNamespace,
  archiveCassandraNamespace,
  remotingNamespace,
  slaNamespace,
];
