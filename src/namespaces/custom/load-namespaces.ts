import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Diagnostics } from '../../common/diagnostic.js';
import { NAMESPACES, SHORTCUT_NAMESPACES } from '../../config/element.js';
import type { SchemaFile } from '../../config/schema/schemas.js';
import { ClassFinder, EXTENSIONS } from '../../kernel/classes/class-finder.js';
import { shownPath } from '../../kernel/classes/load-failure.js';
import type { Namespace } from '../namespace.js';
import type { UnitSettings } from '../settings.js';
import type { CustomNamespace } from './custom-namespace.js';
import { recipeParser } from './recipe.js';

interface AddedNamespace extends Namespace {
  readonly schema: SchemaFile;
}

/** Those that the caller gives, and those that the unit's META-INF/namespaces module exports by default. */
export async function customNamespaces(
  { root, classes }: UnitSettings,
  given: readonly CustomNamespace[],
  diagnostics: Diagnostics,
  unitFile: string,
): Promise<AddedNamespace[]> {
  const offered = given.map((namespace) => ({ namespace, file: unitFile }));
  const module = EXTENSIONS.map((extension) => join(root, 'META-INF', `namespaces${extension}`)).find(existsSync);
  if (module !== undefined && classes && given.length === 0) {
    const at = { file: shownPath(module), line: 1, column: 1 };
    diagnostics.error(
      at,
      'with the option classes, this module is not loaded',
      'Pass its export as the option namespaces.',
    );
  } else if (module !== undefined && !classes) {
    const file = shownPath(module);
    try {
      const exported = (await new ClassFinder(root).load(module)).default as CustomNamespace | CustomNamespace[];
      offered.push(...[exported].flat().map((namespace) => ({ namespace, file })));
    } catch (error) {
      diagnostics.report(error, { file, line: 1, column: 1 });
    }
  }

  const taken = new Set<string>(Object.values({ ...NAMESPACES, ...SHORTCUT_NAMESPACES }));
  return offered.flatMap(({ namespace, file }) => {
    const problem = problemWith(namespace, taken);
    if (problem === undefined) taken.add(namespace.uri);
    else diagnostics.error({ file, line: 1, column: 1 }, problem);
    return problem === undefined ? [adapt(namespace, root)] : [];
  });
}

function problemWith(namespace: Partial<CustomNamespace> | undefined, taken: ReadonlySet<string>): string | undefined {
  const { uri, schema, elements } = namespace ?? {};
  if (typeof uri !== 'string' || !elements || !(typeof schema === 'string' || schema instanceof URL)) {
    return 'a namespace must be an object with uri, schema and elements, and a module must export it by default';
  }
  return taken.has(uri) ? `the namespace ${uri} is defined already` : undefined;
}

function adapt({ uri, schema, elements }: CustomNamespace, root: string): AddedNamespace {
  return {
    uri,
    schema: { namespace: uri, file: schema instanceof URL ? fileURLToPath(schema) : resolve(root, schema) },
    elements: Object.fromEntries(Object.entries(elements).map(([name, parse]) => [name, recipeParser(parse)])),
  };
}
