import { Problem, type SourceLocation } from '../../common/diagnostic.js';
import { didYouMean } from '../../common/near-miss.js';
import { insteadOfClass } from '../../config/left-out.js';
import type { ParserContext } from '../parser-context.js';

/** Reports a framework's class that has no counterpart, unless the unit has a class of its own under that name. */
export async function refuseIfLeftOut(name: string, at: SourceLocation, context: ParserContext): Promise<boolean> {
  const instead = insteadOfClass(name);
  if (instead === undefined || (await isInUnit(name, context))) return false;
  context.unsupported(at, name, misspelling(name, context) ?? instead);
  return true;
}

function isInUnit(name: string, { classes }: ParserContext): Promise<boolean> {
  return classes.find(name).then(
    () => true,
    // A problem with a place of its own is in the class's module.
    (error: unknown) => !(error instanceof Problem) || error.at !== undefined,
  );
}

/** Only the simple name is compared, as the long package would make any two classes look alike. */
function misspelling(name: string, { builtIns }: ParserContext): string | undefined {
  const start = name.lastIndexOf('.') + 1;
  const neighbours = builtIns
    .flatMap(({ classNames }) => classNames)
    .filter((known) => known.slice(0, known.lastIndexOf('.') + 1) === name.slice(0, start));
  return didYouMean(
    name.slice(start),
    neighbours.map((known) => known.slice(start)),
  );
}
