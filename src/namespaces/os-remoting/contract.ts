// What a unit knows of the class or interface by which a service is called.
import { readFileSync } from 'node:fs';
import type { Class } from '../../common/decorators.js';
import { messageOf } from '../../common/errors.js';
import type { SourceLocation } from '../../common/diagnostic.js';
import { isClass } from '../../kernel/classes/class-finder.js';
import type { DeclaredType } from '../../kernel/classes/declared-type.js';
import { membersOf } from '../../kernel/classes/members.js';
import { modulesUnder } from '../../kernel/classes/unit-modules.js';
import { OwnClasses } from '../../remoting/own-classes.js';
import { simpleName } from '../../remoting/protocol.js';
import { classNamed, nameOfClass } from '../../space/entries/graph/classes.js';
import type { ParserContext } from '../parser-context.js';

/** What `interface="…"` names: a class, or else an interface, of which only the name is left at run time. */
export async function findContract(
  name: string,
  at: SourceLocation,
  context: ParserContext,
): Promise<Class | string | undefined> {
  const isMissing = await context.classes.find(name).then(
    () => false,
    (error: unknown) => /was not found|has no export/.test(messageOf(error)),
  );
  return isMissing && isMentioned(simpleName(name), context) ? simpleName(name) : context.findClass(name, at);
}

/** Whether a module of the unit declares or imports a type of that name. */
function isMentioned(name: string, { classes: { root, given } }: ParserContext): boolean {
  if (given) return given.some((type) => membersOf(type).typeNames.has(name));
  if (!/^\p{ID_Continue}+$/u.test(name)) return false;
  const mention = new RegExp(`\\b(interface\\s+|import\\s[^;'"]*\\b)${name}\\b`, 'u');
  return modulesUnder(root).some((file) => mention.test(readFileSync(file, 'utf8')));
}

/** The unit's class of that name, if it has just one. */
export async function optionalClass(name: string, { classes }: ParserContext): Promise<Class | undefined> {
  const found = await classes.find(name).catch(() => undefined);
  return isClass(found?.value) ? found.value : undefined;
}

export function ownClassesOf(context: ParserContext): OwnClasses {
  return new OwnClasses((name) => optionalClass(name, context));
}

/** Lets arguments and results that come from another process find the classes that the methods declare. */
export async function learnValueClasses(type: Class, context: ParserContext): Promise<void> {
  const namesIn = (one?: DeclaredType): string[] => (one ? [one.name, ...namesIn(one.element)] : []);
  const signatures = [...membersOf(type).methods].filter(([name]) => name !== 'constructor');
  const names = signatures.flatMap(([, { parameters, returns }]) => [
    ...parameters.flatMap((parameter) => namesIn(parameter.type)),
    ...(returns === undefined ? [] : [returns]),
  ]);
  for (const name of new Set(names)) {
    if (!/^\p{Lu}/u.test(name) || name in globalThis || classNamed(name)) continue;
    const found = await optionalClass(name, context);
    if (found) nameOfClass(found);
  }
}
