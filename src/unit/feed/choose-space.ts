import { SpaceUnitError } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';
import { nearMiss } from '../../common/near-miss.js';

/** What one unit knows of a space that a type might be fed to. It is plain data, as it may cross between processes. */
export interface Candidate {
  readonly space: string;
  /** Whether the unit has the space, and not a proxy of it. */
  readonly isOwn: boolean;
  readonly declaresType: boolean;
  readonly typeNames: readonly string[];
}

/** The space that declares a type, or else whose containers name it, or else the only one; as its own unit sees it. */
export function chooseSpace<One extends Candidate>(all: readonly One[], typeName: string, logger?: Logger): One {
  const knowing = all.filter(({ typeNames }) => typeNames.includes(typeName));
  const declaring = knowing.filter(({ declaresType }) => declaresType);
  const best = [declaring, knowing].find(({ length }) => length > 0) ?? all;
  const spaces = [...new Set(best.map(({ space }) => `"${space}"`))];
  if (spaces.length === 0) throw new SpaceUnitError(`${typeName} cannot be fed: the unit has no space`);
  if (spaces.length > 1) {
    const names = spaces.join(' or ');
    throw new SpaceUnitError(`${typeName} could be fed to the space ${names}: declare its space-type in exactly one`);
  }
  const chosen = best.find(({ isOwn }) => isOwn) ?? best[0]!;
  const meant = knowing.length === 0 ? nearMiss(typeName, chosen.typeNames) : undefined;
  if (meant) logger?.warn({ typeName }, `The unit names no type ${typeName}, which is fed. Did you mean ${meant}?`);
  return chosen;
}
