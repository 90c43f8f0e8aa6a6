import { inspect, isDeepStrictEqual } from 'node:util';
import type { Class } from '../../../common/decorators.js';
import { counted } from '../../../common/counted.js';
import { messageOf } from '../../../common/errors.js';
import { idIn, keyOfId, labelOf } from '../../../query/ids.js';
import { marksOf, setMarks } from '../../../query/marks.js';
import type { Properties } from '../../../query/syntax.js';
import { keyOf } from '../../../query/values.js';
import { InvalidEntryError } from '../../errors.js';
import type { Draft, Parking, StoredEntry } from '../../stores/store.js';
import { Version } from '../../stores/version.js';
import { measure } from '../entry-forms.js';
import { GraphCopy } from '../graph/copy.js';
import { type UpgradeHook, upgradeHooksOf } from '../types/decorators.js';
import { propertyRulesOf } from '../types/property-rules.js';
import type { SpaceType } from '../types/space-type.js';
import { fieldsOf, shapeOf } from './shape.js';

type Subject = Pick<Draft, 'type' | 'id' | 'properties'>;

const faults = new WeakMap<Properties, Error>();

/** Why an entry of an earlier shape still has that shape. */
export function upgradeFaultOf(properties: Properties): Error | undefined {
  return faults.get(properties);
}

/** The entry as today's class would have it, with the same stamp. It is the entry itself if it is up to date, or has a fault. */
export function upgraded(entry: StoredEntry): StoredEntry {
  const properties = upgradedProperties(entry);
  if (properties === entry.properties) return entry;
  const marks = marksOf(entry.properties);
  const draft = { type: entry.type, id: entry.id, isInstance: entry.isInstance, properties };
  const measures = measure(new GraphCopy(properties, properties));
  if (marks) setMarks(properties, marks);
  const next = new Version({ ...draft, ...measures }, entry.version, entry.stamp, entry.sequence, entry.expiresAt);
  if (entry.redelivered) next.markRedelivered();
  return next;
}

export function upgradedProperties(entry: Subject): Properties {
  const { history } = entry.type;
  if (!history?.earlier.size || !history.earlier.has(shapeOf(entry))) return entry.properties;
  try {
    const properties = upgradeHooksOf(history.class).reduce(applyChecked, entry.properties);
    const complete = copyOf(withDefaults(properties, history.class, entry.type));
    checkPlace(entry, complete);
    return complete;
  } catch (cause) {
    const message = `${labelOf(entry)} cannot be upgraded: ${messageOf(cause)}`;
    faults.set(entry.properties, new InvalidEntryError(message, { cause }));
    return entry.properties;
  }
}

/** Takes the place of a container's name for the entries that could not be upgraded. */
export function upgradeParkingName(spaceName: string): string {
  return `${spaceName}.upgrade`;
}

export function parkingFor(spaceName: string, entry: StoredEntry, error: Error): Parking {
  return { entry, containerName: upgradeParkingName(spaceName), error, attempts: 1, parkedAt: new Date() };
}

export function reportUnupgraded({ name, logger }: SpaceType, parkings: readonly Parking[]): void {
  const [first] = parkings;
  if (!first) return;
  logger.error(
    { type: name, entries: parkings.length },
    `${counted(parkings.length, 'entry is', 'entries are')} parked under "${first.containerName}", until a start with ` +
      `a mended upgrade hook. ${first.error.message}`,
  );
}

/** A hook also meets entries that it has upgraded before, and the usual mistakes in one would spoil those for good. */
function applyChecked(stored: Properties, hook: UpgradeHook): Properties {
  const once = apply(hook, stored);
  const wiped = Object.keys(once).find((name) => isVoid(once[name]) && !isVoid(stored[name]));
  if (wiped !== undefined) {
    throw new Error(`the hook sets "${wiped}" to ${String(once[wiped])}. To drop a property, delete it`);
  }
  const twice = apply(hook, once);
  const unstable = Object.keys({ ...once, ...twice }).find((name) => !isDeepStrictEqual(once[name], twice[name]));
  if (unstable === undefined) return once;
  throw new Error(`the hook changes "${unstable}" again in its own result. It must leave an upgraded entry as it is`);
}

function apply(hook: UpgradeHook, stored: Properties): Properties {
  const own = copyOf(stored);
  const result: unknown = hook(own) ?? own;
  if (Object.prototype.toString.call(result) === '[object Object]') return copyOf(result as Properties);
  if (result instanceof Promise) result.catch(() => {});
  const shown = result instanceof Promise ? 'a promise' : inspect(result, { depth: -1 });
  throw new Error(`the hook returns ${shown}, and not the properties or nothing`);
}

function withDefaults(stored: Properties, entryClass: Class, { declaredId, versionProperty }: SpaceType): Properties {
  const properties = copyOf(stored);
  const excluded = propertyRulesOf(entryClass)?.excluded;
  // A new instance each time, as a default may be a new id or list.
  for (const [name, value] of Object.entries(fieldsOf(entryClass))) {
    const isManaged = name === versionProperty || declaredId?.includes(name) || excluded?.includes(name);
    if (properties[name] === undefined && !isVoid(value) && !isManaged) properties[name] = value;
  }
  return properties;
}

function checkPlace({ type, id, properties: before }: Subject, after: Properties): void {
  const { declaredId, routingProperty, isPartitioned } = type;
  if (keyOfId(idIn(after, declaredId)) !== keyOfId(id)) throw new Error('its id would change');
  if (!isPartitioned || routingProperty === undefined) return;
  if (keyOf(after[routingProperty]) !== keyOf(before[routingProperty])) throw new Error('its routing would change');
}

function copyOf(source: Properties): Properties {
  const copy = { ...source };
  new GraphCopy(source, copy);
  return copy;
}

function isVoid(value: unknown): boolean {
  return value === undefined || Number.isNaN(value);
}
