import type { Class } from '../../common/decorators.js';
import { type SourceLocation, Problem } from '../../common/diagnostic.js';
import { isClass, isPath } from '../../kernel/classes/class-finder.js';
import type { ParserContext } from '../parser-context.js';
import { declaredTypes } from './space-type.js';

/** What `class-name` stands for: a declared document type, else a class of the unit, else an undeclared document type. */
export async function findEntryType(
  name: string,
  at: SourceLocation,
  context: ParserContext,
): Promise<Class | string | undefined> {
  if (declaredTypes(context).some(({ typeName }) => typeName === name)) return name;
  if (isPath(name) || name.includes('#')) return context.findClass(name, at);
  if (!/^[\p{ID_Continue}$.]+$/u.test(name)) return name;
  try {
    const { value } = await context.classes.find(name);
    return isClass(value) ? value : name;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    // The class exists, and its module is at fault.
    if (error.at) return context.findClass(name, at);
    if (name.includes('.')) {
      const message = `no class or space-type is named "${name}", so it is taken for a document type`;
      context.diagnostics.warning(at, message, error.suggestion);
    }
    return name;
  }
}
