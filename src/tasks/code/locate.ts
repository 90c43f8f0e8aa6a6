import { existsSync } from 'node:fs';
import { type Runtime, Session } from 'node:inspector';
import { isAbsolute } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Class } from '../../common/decorators.js';

export interface Origin {
  /** As it was imported: a query makes another module of the same file. */
  readonly url: string;
  readonly file: string;
}

const PROBE = 'spaceunit.probe';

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

/** Only the engine knows where a function was declared. A session within the process opens no port, and answers at once. */
function scriptOf(type: Class): string | undefined {
  const session = new Session();
  const ask = <Reply>(method: string, parameters?: object): Reply => {
    let reply: unknown;
    session.post(method, parameters, (_, result) => (reply = result));
    return reply as Reply;
  };
  session.connect();
  Reflect.set(globalThis, Symbol.for(PROBE), type);
  try {
    const expression = `globalThis[Symbol.for('${PROBE}')]`;
    const { objectId } = ask<Runtime.EvaluateReturnType>('Runtime.evaluate', { expression }).result;
    const { internalProperties } = ask<Runtime.GetPropertiesReturnType>('Runtime.getProperties', {
      objectId,
      ownProperties: true,
    });
    const location = internalProperties?.find(({ name }) => name === '[[FunctionLocation]]');
    const scriptId = (location?.value?.value as { scriptId: string } | undefined)?.scriptId;
    if (scriptId === undefined) return undefined;
    if (!scripts.has(scriptId)) {
      session.on('Debugger.scriptParsed', ({ params }) => scripts.set(params.scriptId, params.url));
      ask('Debugger.enable');
    }
    return scripts.get(scriptId);
  } finally {
    Reflect.deleteProperty(globalThis, Symbol.for(PROBE));
    session.disconnect();
  }
}
