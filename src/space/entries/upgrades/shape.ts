import { createHash } from 'node:crypto';
import type { Class } from '../../../common/decorators.js';
import { type Marks, marksOf, setMarks } from '../../../query/marks.js';
import type { Properties } from '../../../query/syntax.js';
import type { Draft } from '../../stores/store.js';
import { classNamed } from '../graph/classes.js';
import { isSpaceClass, typeOptionsOf, upgradeHooksOf } from '../types/decorators.js';
import type { SpaceType } from '../types/space-type.js';
import type { TypeRegistry } from '../types/type-registry.js';

// A shape is a digest of a class's fields and upgrade hooks. A store lists the shapes of each type in the order that it
// met them, and each entry says which one wrote it. Only a later shape upgrades an entry, so old code never undoes that.

/** What an entry says that was written under its type's first shape, or without a class. It takes no room. */
export const FIRST_SHAPE = '';
/** An entry's shape is stored among its marks, under this name. */
export const SHAPE_MARK = 'spaceunit:shape';

/** The class of a type in this process, and where it stands among the shapes that the space has had. */
export interface ShapeHistory {
  readonly class: Class;
  /** What the entries that this process writes say. */
  readonly current: string;
  /** The shapes whose entries it upgrades. */
  readonly earlier: ReadonlySet<string>;
}

/** Stored entries are opened before their class is first used, so a decorated one is found by its name. */
export function classOfType({ class: met, name }: SpaceType): Class | undefined {
  const named = met ?? classNamed(name);
  return named && (met || isSpaceClass(named)) ? named : undefined;
}

/** The fields of an instance that was made from no arguments, or else from an empty object. None if both are refused. */
export function fieldsOf(entryClass: Class): Properties {
  for (const args of [[], [{}]]) {
    try {
      return { ...(Reflect.construct(entryClass, args) as object) };
    } catch {
      // A constructor may insist on real values.
    }
  }
  return {};
}

export function shapeOfClass(entryClass: Class): string {
  const fields = Object.entries(fieldsOf(entryClass)).map(([name, value]) => (value === undefined ? name : `${name}=`));
  const description = JSON.stringify([fields.sort(), upgradeHooksOf(entryClass).map(String)]);
  return createHash('sha256').update(description).digest('hex').slice(0, 10);
}

/** Takes in a store's list, which has the class's shape. The partitions of a grid each have a list. */
export function learnShapes(type: SpaceType, entryClass: Class, shape: string, shapes: readonly string[]): void {
  const before = shapes.slice(0, shapes.indexOf(shape));
  const known = type.history?.class === entryClass ? type.history.earlier : [];
  const earlier = new Set([...known, ...before, ...(before.length > 0 ? [FIRST_SHAPE] : [])]);
  type.history = { class: entryClass, current: earlier.size > 0 ? shape : FIRST_SHAPE, earlier };
}

/** What a hook makes has to keep the unique indexes of its class, which may not have been used yet. */
export function declareIndexesForUpgrade(types: TypeRegistry, { name, class: met, history }: SpaceType): void {
  if (met || !history || upgradeHooksOf(history.class).length === 0) return;
  types.declare({ typeName: name, indexes: typeOptionsOf(history.class).indexes });
}

/** Only for entries that come from a store. Any other has the shape of this process. */
const STORED_SHAPE = Symbol('shape');

export function storedShapeOf(properties: Properties): string | undefined {
  return (properties as { [STORED_SHAPE]?: string })[STORED_SHAPE];
}

export function setStoredShape(properties: Properties, shape: string): void {
  Object.defineProperty(properties, STORED_SHAPE, { value: shape, writable: true });
}

export function shapeOf({ type, properties }: Pick<Draft, 'type' | 'properties'>): string {
  return storedShapeOf(properties) ?? type.history?.current ?? FIRST_SHAPE;
}

export function marksToStore(entry: Pick<Draft, 'type' | 'properties'>): Marks | undefined {
  const [marks, shape] = [marksOf(entry.properties), shapeOf(entry)];
  return shape === FIRST_SHAPE ? marks : { ...marks, [SHAPE_MARK]: shape };
}

export function restoreMarks(properties: Properties, { [SHAPE_MARK]: shape, ...marks }: Marks): void {
  if (shape !== undefined) setStoredShape(properties, shape as string);
  if (Object.keys(marks).length > 0) setMarks(properties, marks);
}
