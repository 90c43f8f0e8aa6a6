import { existsSync } from 'node:fs';
import { type Runtime, Session } from 'node:inspector';
import { isAbsolute } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { getOrAdd } from '../../common/collections.js';
import type { Class } from '../../common/decorators.js';

const PROBE = 'spaceunit.probe';
const SLOT = `globalThis[Symbol.for('${PROBE}')]`;

/** Asks the JavaScript engine what no API tells. A session within the process opens no port, and answers at once. */
class Inspector {
  private constructor(readonly session: Session) {}

  /** Calls `look` with the engine's hidden properties of a function. */
  static inspect<T>(
    subject: object,
    look: (hidden: Map<string, Runtime.RemoteObject | undefined>, inspector: Inspector) => T,
  ): T {
    const inspector = new Inspector(new Session());
    inspector.session.connect();
    Reflect.set(globalThis, Symbol.for(PROBE), subject);
    try {
      const { result } = inspector.post<Runtime.EvaluateReturnType>('Runtime.evaluate', { expression: SLOT });
      const { internalProperties = [] } = inspector.#describe(result);
      return look(new Map(internalProperties.map(({ name, value }) => [name, value])), inspector);
    } finally {
      Reflect.deleteProperty(globalThis, Symbol.for(PROBE));
      inspector.session.disconnect();
    }
  }

  post<Reply>(method: string, parameters?: object): Reply {
    let reply: unknown;
    this.session.post(method, parameters, (_, result) => (reply = result));
    return reply as Reply;
  }

  valuesIn(object: Runtime.RemoteObject): Runtime.RemoteObject[] {
    return this.#describe(object).result.flatMap(({ value }) => (value?.objectId ? [value] : []));
  }

  /** The real thing that the engine has described. */
  fetch({ objectId }: Runtime.RemoteObject): unknown {
    this.post('Runtime.callFunctionOn', { objectId, functionDeclaration: `function () { ${SLOT} = this; }` });
    return Reflect.get(globalThis, Symbol.for(PROBE));
  }

  #describe({ objectId }: Runtime.RemoteObject): Runtime.GetPropertiesReturnType {
    return this.post('Runtime.getProperties', { objectId, ownProperties: true });
  }
}

export interface Origin {
  /** As it was imported: a query makes another module of the same file. */
  readonly url: string;
  readonly file: string;
}

const origins = new WeakMap<Class, Origin | undefined>();
const scripts = new Map<string, string>();

/** The module that declares a class, unless that is no file. */
export function originOf(type: Class): Origin | undefined {
  return getOrAdd(origins, type, () => {
    const name = scriptOf(type) ?? '';
    const url = isAbsolute(name) ? pathToFileURL(name).href : name;
    const file = url.startsWith('file:') ? fileURLToPath(url) : '';
    return existsSync(file) ? { url, file } : undefined;
  });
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
