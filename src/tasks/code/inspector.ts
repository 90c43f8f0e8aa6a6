import { type Runtime, Session } from 'node:inspector';

const PROBE = 'spaceunit.probe';
const SLOT = `globalThis[Symbol.for('${PROBE}')]`;

/** Asks the JavaScript engine what no API tells. A session within the process opens no port, and answers at once. */
export class Inspector {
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
