// Reading our XSDs takes longer than all else that a start does with XML, so the build does it and saves the result.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { qualifiedName } from '../xml/node.js';
import type { AttributeDeclaration, ElementDeclaration, Vocabulary } from './declaration.js';

/** Declarations refer to each other in circles, so a reference is saved as a position in `all`. */
interface Saved {
  readonly digest: string;
  readonly namespaces: [uri: string, documentation: string][];
  readonly globals: number[];
  readonly all: (Omit<ElementDeclaration, 'attributes' | 'children'> & {
    readonly attributes: AttributeDeclaration[];
    readonly children: number[];
  })[];
}

const FILE = new URL('vocabulary.json', import.meta.url);

export function saveVocabulary(schemaFiles: readonly string[], { namespaces, globals, all }: Vocabulary): void {
  const positionsOf = (some: Vocabulary['globals']): number[] => [...some.values()].map((one) => all.indexOf(one));
  const saved: Saved = {
    digest: digestOf(schemaFiles),
    namespaces: [...namespaces],
    globals: positionsOf(globals),
    all: all.map((one) => ({ ...one, attributes: [...one.attributes.values()], children: positionsOf(one.children) })),
  };
  writeFileSync(FILE, JSON.stringify(saved));
}

/** Gives `undefined` if the schemas have changed since the build, as they do in `npm run docs`. */
export function savedVocabulary(schemaFiles: readonly string[]): Vocabulary | undefined {
  const saved = JSON.parse(readFileSync(FILE, 'utf8')) as Saved;
  if (saved.digest !== digestOf(schemaFiles)) return undefined;
  const all = saved.all.map((one): ElementDeclaration => ({
    ...one,
    attributes: new Map(one.attributes.map((attribute) => [attribute.name, attribute])),
    children: new Map(),
  }));
  const named = (position: number) => [qualifiedName(all[position]!), all[position]!] as const;
  saved.all.forEach(({ children }, parent) => children.forEach((child) => all[parent]!.children.set(...named(child))));
  return { namespaces: new Map(saved.namespaces), globals: new Map(saved.globals.map(named)), all };
}

function digestOf(files: readonly string[]): string {
  return files.reduce((hash, file) => hash.update(readFileSync(file)), createHash('sha256')).digest('hex');
}
