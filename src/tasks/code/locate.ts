import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Class } from '../../common/decorators.js';
import { Inspector } from './inspector.js';

export interface Origin {
  /** As it was imported: a query makes another module of the same file. */
  readonly url: string;
  readonly file: string;
}

const origins = new WeakMap<Class, Origin | undefined>();
const scripts = new Map<string, string>();

/** The module that declares a class, unless that is no file. */
export function originOf(type: Class): Origin | undefined {
  if (!origins.has(type)) {
    const name = scriptOf(type) ?? '';
    const url = isAbsolute(name) ? pathToFileURL(name).href : name;
    const file = url.startsWith('file:') ? fileURLToPath(url) : '';
    origins.set(type, existsSync(file) ? { url, file } : undefined);
  }
  return origins.get(type);
}

/** The classes that the code of a class can see, whether its module exports them or not. */
export function classesInScopeOf(type: Class): Class[] {
  return Inspector.inspect(type, (hidden, inspector) => {
    const scopes = hidden.get('[[Scopes]]');
    return (scopes ? inspector.valuesIn(scopes) : [])
      .filter(({ description }) => description !== 'Global')
      .flatMap((scope) => inspector.valuesIn(scope))
      .filter(({ type: kind, description }) => kind === 'function' && description?.startsWith('class'))
      .map((value) => inspector.fetch(value) as Class);
  });
}

function scriptOf(type: Class): string | undefined {
  return Inspector.inspect(type, (hidden, inspector) => {
    const scriptId = (hidden.get('[[FunctionLocation]]')?.value as { scriptId: string } | undefined)?.scriptId;
    if (scriptId === undefined) return undefined;
    if (!scripts.has(scriptId)) {
      inspector.session.on('Debugger.scriptParsed', ({ params }) => scripts.set(params.scriptId, params.url));
      inspector.post('Debugger.enable');
    }
    return scripts.get(scriptId);
  });
}
