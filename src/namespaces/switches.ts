import { type Declaration, readOptions } from '../common/declaration.js';
import type { Class, MemberMark } from '../common/decorators.js';
import type { SourceLocation } from '../common/diagnostic.js';
import { OptionError } from '../common/options.js';
import type { ElementParser } from './namespace.js';
import type { ParserContext } from './parser-context.js';

/** A decorator on the class of a bean. */
interface DecoratorUse {
  readonly decorator: string;
  readonly type: Class;
  readonly location: SourceLocation;
}

/** The parser of an element that turns decorators on. A feature is named after that element. */
export function switchOn(feature: string): ElementParser {
  return (_, context) => context.enable(feature);
}

/** Warns if the unit lacks the element that a decorator needs. */
export function isSwitchedOn(feature: string, use: DecoratorUse, context: ParserContext): boolean {
  if (context.isEnabled(feature)) return true;
  const message = `${use.type.name} uses @${use.decorator}, which has no effect in this unit`;
  context.diagnostics.warning(use.location, message, `Add <${feature}/>.`);
  return false;
}

/** Reports the first fault in the options of a decorator. */
export function hasValidOptions(
  declaration: Declaration,
  options: object,
  { decorator, type, location }: DecoratorUse,
  { diagnostics }: ParserContext,
): boolean {
  try {
    readOptions(declaration, options);
    return true;
  } catch (error) {
    if (!(error instanceof OptionError)) throw error;
    diagnostics.error(location, `@${decorator} on ${type.name}: ${error.message}`);
    return false;
  }
}

/** Reports the marks on `#private` members, and gives the others. */
export function reachable<Options>(
  marks: readonly MemberMark<Options>[],
  { decorator, type, location }: DecoratorUse,
  { diagnostics }: ParserContext,
): MemberMark<Options>[] {
  return marks.filter(({ member }) => {
    if (!String(member).startsWith('#')) return true;
    diagnostics.error(location, `@${decorator} cannot reach the private member ${type.name}.${String(member)}`);
    return false;
  });
}
