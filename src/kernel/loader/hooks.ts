// Module hooks. Node runs them on a thread of their own.
import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import { compile } from './compile.js';

export interface HookData {
  readonly everything: boolean;
}

const runningCopy = new URL('../../index.js', import.meta.url).href;
const ownFolder = new URL('.', runningCopy).href;

/** The modules of units, and all that they import. A host application's other modules are none of our business. */
const adopted = new Set<string>();
let everything = false;

const isAdopted = (url: string): boolean => !url.startsWith(ownFolder) && (everything || adopted.has(url));

export const initialize: InitializeHook<HookData> = (data) => {
  ({ everything } = data);
};

export const resolve: ResolveHook = async (request, context, next) => {
  const entry = request.startsWith('spaceunit-module:') ? new URL(request).searchParams : undefined;
  const specifier = entry?.get('specifier') ?? request;
  const parentURL = entry?.get('parentURL') ?? context.parentURL;
  if (parentURL === undefined || !(entry || isAdopted(parentURL))) return next(request, context);

  if (specifier === 'spaceunit') return { url: runningCopy, shortCircuit: true };
  if (specifier === 'spaceunit/testing') return { url: `${ownFolder}testing/index.js`, shortCircuit: true };
  // The helpers that compiled code calls are our dependency, not the unit's.
  if (specifier.startsWith('spaceunit-helper:')) {
    return next(specifier.replace('spaceunit-helper:', ''), { ...context, parentURL: runningCopy });
  }
  const resolved = await next(sourceFile(specifier, parentURL) ?? specifier, { ...context, parentURL });
  adopted.add(resolved.url);
  return resolved;
};

export const load: LoadHook = async (url, context, next) => {
  if (!url.startsWith('file:') || !isAdopted(url)) return next(url, context);
  const file = fileURLToPath(url);
  const mayNeedCompiling = /\.m?ts$/.test(file) || (/\.m?js$/.test(file) && !url.includes('/node_modules/'));
  const source = mayNeedCompiling ? compile(file, await readFile(file, 'utf8')) : undefined;
  return source === undefined ? next(url, context) : { format: 'module', source, shortCircuit: true };
};

/** TypeScript lets `./x`, `./x.js` and a folder stand for a source file. */
function sourceFile(specifier: string, parentURL: string): string | undefined {
  if (!/^(\.\.?(\/|$)|file:)/.test(specifier) || !parentURL.startsWith('file:')) return undefined;
  const { href } = new URL(specifier, parentURL);
  const stem = href.replace(/\.m?js$|\/$/, '');
  return ['', '.ts', '.mts', '.js', '/index.ts', '/index.js', '.d.ts']
    .map((ending) => (ending ? stem + ending : href))
    .find((candidate) => isFile(new URL(candidate)));
}

function isFile(url: URL): boolean {
  try {
    return statSync(url).isFile();
  } catch {
    return false;
  }
}
