import { getOrAdd } from '../../common/collections.js';
import type { Class } from '../../common/decorators.js';
import { isScalar } from '../../kernel/classes/convert.js';
import type { DeclaredType, RequiredMember } from '../../kernel/classes/declared-type.js';
import { descriptorOf, membersOf, methodNames } from '../../kernel/classes/members.js';
import { withArticle, type Kind } from '../../kernel/kinds.js';
import { perUnit } from '../namespace.js';
import type { ParserContext } from '../parser-context.js';

const knownKinds = perUnit(() => new Map<string, Kind | undefined>());

/** The beans that suit a member of the declared type, if the unit can tell. */
export function declaredKind(declared: DeclaredType | undefined, context: ParserContext): Kind | undefined {
  return declared && getOrAdd(knownKinds(context), declared.name, () => kindFor({ name: declared.name }, context));
}

function kindFor(declared: DeclaredType, context: ParserContext): Kind | undefined {
  const type = context.classes.spellOut(declared);
  const members = type.members ?? builtInMembers(type.name, context);
  // What a factory makes of no declared class is not judged.
  const kind = { description: withArticle(type.name), holds: () => true };
  if (isScalar(type)) return { ...kind, accepts: () => false };
  return members && { ...kind, accepts: (actual) => resembles(actual, type.name, members) };
}

function builtInMembers(typeName: string, { builtIns }: ParserContext): RequiredMember[] | undefined {
  const builtIn = builtIns.find(({ type }) => type.name === typeName);
  return builtIn && methodNames(builtIn.type).map((name) => ({ name, isMethod: true }));
}

/** Types are structural and a test double may be partial, so a class is wrong only if it has nothing that is required. */
function resembles(actual: Class, typeName: string, required: readonly RequiredMember[]): boolean {
  const { typeNames, fields, complete } = membersOf(actual);
  // JavaScript need not declare its fields, so only methods can show that it does not fit.
  const isJudged = required.some(({ isMethod }) => isMethod || complete);
  const has = ({ name }: RequiredMember): boolean => fields.has(name) || descriptorOf(actual, name) !== undefined;
  return !isJudged || typeNames.has(typeName) || required.some(has);
}
