import { SpaceUnitError } from '../../../common/errors.js';

/** Keeps the record small, however many versions and machines a unit has had. */
const MOST_MARKS = 200;

/** What tells a new version of a unit from another unit that happens to name the same space. */
export interface UnitIdentity {
  /** That of its package, or else of its folder. */
  readonly name: string;
  readonly isPackage: boolean;
  /** The machines and folders that it has run in. */
  readonly places: readonly string[];
  /** What takes entries or changes from the space: the name of each container, with where it stores them. */
  readonly consumers: readonly string[];
}

export interface UnitClaim extends UnitIdentity {
  /** The names of the units whose spaces it is told to take over. */
  readonly adopts: readonly string[];
  /** Where its processes keep what has to outlast a server's data. */
  readonly folder: string;
}

/** What a space records once this unit has joined it. @throws if the space is another unit's */
export function joined(recorded: UnitIdentity | undefined, claim: UnitClaim, space: string): UnitIdentity {
  const { adopts, folder: _, ...own } = claim;
  if (recorded && isSameUnit(recorded, own)) {
    // One that takes nothing is let in whatever it is, and so says nothing about the unit that does.
    if (own.consumers.length === 0) return recorded;
    if (recorded.consumers.length === 0) return own;
    const union = (earlier: readonly string[], later: readonly string[]) =>
      [...new Set([...earlier, ...later])].slice(-Math.max(MOST_MARKS, later.length));
    const { name, isPackage } = recorded.isPackage ? recorded : own;
    const [places, consumers] = [union(recorded.places, own.places), union(recorded.consumers, own.consumers)];
    return { name, isPackage, places, consumers };
  }
  if (!recorded || adopts.includes(recorded.name)) return own;
  throw new SpaceUnitError(
    `${space} belongs to another unit, "${recorded.name}", which has run in ${recorded.places.at(-1)}. ` +
      `Give this unit's space another name. If this is a new version of that unit, run it with --adopt unit:${recorded.name}` +
      (recorded.isPackage ? '' : ', and give its package.json a name, by which later versions are recognized'),
  );
}

function isSameUnit(recorded: UnitIdentity, own: UnitIdentity): boolean {
  if (recorded.isPackage && own.isPackage) return recorded.name === own.name;
  if (recorded.consumers.length === 0 || own.consumers.length === 0) return true;
  return (['places', 'consumers'] as const).some((kind) => own[kind].some((one) => recorded[kind].includes(one)));
}
