// These patterns match the exact output of oxc-transform, whose version is pinned for that reason.
const importStatement = /^import (?!["'])(.+) from (".*");$/gm;
const typeReference =
  /(?:typeof [\p{ID_Continue}$.]+ === "undefined"(?: \|\| )?)+ \? Object : ([\p{ID_Continue}$.]+)/gu;

// A class that is not initialised yet is recorded as a stand-in that can be asked later: see classes/members.ts.
const typeOf = `function __typeOf(get) {
  try { const type = get(); if (type !== undefined) return type; } catch (error) {
    if (/before initialization/.test(error.message)) return Object.assign(function Object() {}, { lateType: get });
  }
  return Object;
}`;

/**
 * Decorator metadata turns types into values. That breaks an interface imported without `type`, and two classes that
 * name each other. This repairs both, given the same module compiled without metadata. No line moves.
 */
export function withSafeMetadata(code: string, withoutMetadata: string): string {
  const values = new Set(
    [...withoutMetadata.matchAll(importStatement)].flatMap(([, clause = '']) => [...bindings(clause).keys()]),
  );
  const typesOnly = new Map<string, string>();

  const relinked = code.replace(importStatement, (statement, clause: string, from: string, offset: number) => {
    const imported = [...bindings(clause)];
    const types = imported.filter(([local]) => !values.has(local));
    if (types.length === 0 || clause.includes('* as ') || from.startsWith('"@oxc-project/')) return statement;
    const namespace = `__types${offset}`;
    for (const [local, name] of types) typesOnly.set(local, `${namespace}.${name}`);
    const kept = imported.filter(([local]) => values.has(local)).map(([local, name]) => `${name} as ${local}`);
    return `import { ${kept.join(', ')} } from ${from}; import * as ${namespace} from ${from};`;
  });

  const guarded = relinked.replace(typeReference, (_, path: string) => {
    const [head = '', ...rest] = path.split('.');
    return `__typeOf(() => ${[typesOnly.get(head) ?? head, ...rest].join('.')})`;
  });
  return `${guarded}\n${typeOf}`;
}

/** Maps each local name of an import clause to the name that is exported. */
function bindings(clause: string): Map<string, string> {
  const [first = '', named = ''] = clause.split(/[{}]/);
  const specifiers = [...(first.match(/^[^\s,*]+/) ?? []).map((local) => `default as ${local}`), ...named.split(',')];
  return new Map(
    specifiers
      .map((specifier) => specifier.trim().split(' as '))
      .filter(([name]) => name)
      .map(([name = '', local = name]) => [local, name]),
  );
}
