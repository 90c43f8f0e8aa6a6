import type { Class } from '../common/decorators.js';
import { didYouMean } from '../common/near-miss.js';
import type { Space } from '../space/api/space.js';
import { RemoteAccessError, RemoteLookupError } from './errors.js';
import type { OwnClasses } from './own-classes.js';
import { type Call, labelOf, type Outcome, type Request } from './protocol.js';
import { markedPartition } from './routing.js';
import { describeThrown } from './thrown.js';

export interface Service {
  readonly bean: object;
  readonly type: Class;
  /** What a proxy may call it: the names of its class, of that one's ancestors, and of their interfaces. */
  readonly names: ReadonlySet<string>;
  readonly methods: ReadonlySet<string>;
  readonly ownClasses?: OwnClasses;
}

/** By how many milliseconds the clocks of two machines may differ. */
const CLOCK_TOLERANCE = 1000;

/** Methods that a container, a promise or a serializer calls on any object that has them. */
const CONVENTIONS = new Set([
  'then',
  'toJSON',
  'afterPropertiesSet',
  'afterSingletonsInstantiated',
  'getObjectType',
  'onAfterBackup',
  'onAfterPrimary',
  'postProcessBeforeInitialization',
  'postProcessAfterInitialization',
  'setApplicationContext',
  'setBeanFactory',
  'setBeanLevelProperties',
  'setBeanName',
  'setClusterInfo',
  'setMergedBeanLevelProperties',
]);

/** Whether a name is never that of a remote method. */
export function isReserved(name: string): boolean {
  return name in Object.prototype || name.startsWith('_') || CONVENTIONS.has(name);
}

/** Runs a request that has come through a space. Never rejects. */
export async function perform(request: Request, services: readonly Service[], space: Space): Promise<Outcome> {
  try {
    assertInTime(request, space);
    const { bean, type, methods, ownClasses } = serviceFor(request, services);
    const methodName = methodFor(request, methods);
    const { args, partition, isRouted } = request;
    const home = isRouted ? undefined : markedPartition(type, { ...request, methodName }, space.partitions);
    if (home !== undefined && home !== partition) return { redirect: home, value: args };
    await ownClasses?.applyTo(args);
    const value: unknown = await Reflect.apply(Reflect.get(bean, methodName) as () => unknown, bean, args);
    return value === undefined ? {} : { value };
  } catch (error) {
    return { thrown: describeThrown(error) };
  }
}

/** A lease does not cover a request that was held up on its way, or that waits in a batch. */
function assertInTime(call: Call, space: Space): void {
  const late = Date.now() - call.deadline;
  if (late <= (space.storeFor(false).onGrid ? CLOCK_TOLERANCE : 0)) return;
  throw new RemoteAccessError(
    `${labelOf(call)} was not run: by the service's clock, its timeout had passed ${late} ms before. ` +
      'Check that the clocks of the two machines agree.',
  );
}

/** GigaSpaces' `CalculatorAsync` stands for `Calculator`. */
function serviceFor({ lookupName }: Call, services: readonly Service[]): Service {
  for (const name of [lookupName, lookupName.replace(/Async$/, '')]) {
    const found = services.filter(({ names }) => names.has(name));
    const [only] = [found, found.filter(({ type }) => type.name === name)].find(({ length }) => length === 1) ?? [];
    if (only) return only;
    if (found.length === 0) continue;
    const classes = found.map(({ type }) => type.name).join(', ');
    throw new RemoteLookupError(
      `Several services are exported as ${name}: ${classes}. Give the proxy one's own class.`,
    );
  }
  const meant = didYouMean(
    lookupName,
    services.flatMap(({ names }) => [...names]),
  );
  throw new RemoteLookupError(`No service is exported as ${lookupName}${meant ? `. ${meant}` : ''}`);
}

/** GigaSpaces' `asyncAdd` stands for `add`. */
function methodFor(call: Call, methods: ReadonlySet<string>): string {
  if (methods.has(call.methodName)) return call.methodName;
  const plain = call.methodName.replace(/^async(\p{Lu})/u, (_, first: string) => first.toLowerCase());
  if (methods.has(plain)) return plain;
  const meant = didYouMean(call.methodName, methods);
  throw new RemoteLookupError(`${labelOf(call)} is not an exported method${meant ? `. ${meant}` : ''}`);
}
