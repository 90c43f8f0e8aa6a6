import type { Class } from '../../common/decorators.js';
import { OptionError } from '../../common/options.js';
import type { ContainerOptions } from '../../events/containers/container-options.js';
import type { EventContainer } from '../../events/containers/container.js';
import { constant } from '../../kernel/values.js';
import type { ChildParser } from '../built-in-element.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn, type BuiltIn, type OptionSpec } from '../built-in.js';
import { perUnit } from '../static-values.js';
import { FLAG, ignored, NUMBER, TEXT, unsupported } from '../option-specs.js';
import { containerTimeouts, GIGA_SPACE } from '../os-core/giga-space.js';
import { checkTimeoutUnit, TRANSACTION_MANAGER } from '../os-core/transaction-manager.js';
import { checkListener } from './check-listener.js';
import { withStandIns } from './stand-ins.js';
import { checkTemplate, readTemplate } from './template.js';

const CONTAINER_OPTIONS: Readonly<Record<string, OptionSpec>> = {
  name: TEXT,
  gigaSpace: { type: GIGA_SPACE, autowire: 'required' },
  template: { type: 'any', aliases: ['templateProvider'] },
  batchSize: NUMBER,
  transactionManager: { type: TRANSACTION_MANAGER, aliases: ['txManager'] },
  txTimeout: { ...NUMBER, aliases: ['transactionTimeout'] },
  exceptionHandler: { type: 'bean' },
  maxAttempts: NUMBER,
  recoveryInterval: NUMBER,
  shutdownTimeout: NUMBER,
  autoStart: FLAG,
  activeWhenPrimary: FLAG,
  performSnapshot: ignored(),
  txName: { ...ignored('transactions have no names'), aliases: ['transactionName'] },
  txIsolation: {
    ...unsupported('Set default-isolation on the giga-space instead.', 'DEFAULT', 'REPEATABLE_READ'),
    aliases: ['transactionIsolationLevelName'],
  },
};

/** The further options of the containers that take their work from the space. */
export const CONSUMER_OPTIONS: Readonly<Record<string, OptionSpec>> = {
  dynamicTemplate: { type: 'bean' },
  concurrentConsumers: NUMBER,
  maxConcurrentConsumers: NUMBER,
  useFifoGrouping: FLAG,
  lingerTime: NUMBER,
  receiveTimeout: NUMBER,
  keepAliveRetries: ignored(),
  idleTaskExecutionLimit: ignored(),
  maxEventsPerTask: ignored(),
};

export const CONTAINER_CHILDREN: Readonly<Record<string, ChildParser>> = {
  template: readTemplate,
  'sql-query': readTemplate,
  'dynamic-template': readTemplate,
  'tx-support': (child, options) => options.readAttributes(child),
  'exception-handler': 'exceptionHandler',
};

interface ContainerKind<Options> {
  readonly className: string;
  /** The name of a container that has no id. */
  readonly defaultName: string;
  readonly type: Class<EventContainer>;
  readonly options: Readonly<Record<string, OptionSpec>>;
  create(options: Options): EventContainer;
}

export function containerBuiltIn<Options extends ContainerOptions>(kind: ContainerKind<Options>): BuiltIn {
  return builtIn({
    classNames: [kind.className],
    type: kind.type,
    options: { ...CONTAINER_OPTIONS, ...kind.options },
    checkWiring(options) {
      checkTimeoutUnit(options, 'txTimeout');
      checkListener(options);
      checkTemplate(options);
    },
    check(options) {
      claimName(options, kind.defaultName);
      withStandIns((beans) => {
        const own = Object.entries(beans).filter(([name]) => name in CONTAINER_OPTIONS || name in kind.options);
        kind.create({ ...options.constants(), ...Object.fromEntries(own) } as unknown as Options);
      });
    },
    create: (options: Options) => kind.create({ txTimeout: containerTimeouts.get(options.gigaSpace), ...options }),
    lifecycle: {
      start: (container) => container.autoStart && container.start(),
      stop: (container) => container.stop(),
      destroy: (container) => container.destroy(),
      idle: (container) => container.idle(),
      activity: (container) => container.activity,
    },
  });
}

const namesInUse = perUnit(() => new Set<unknown>());

/** Parked entries are stored under the name, so it is unique and comes from the configuration alone. */
function claimName(options: BuiltInOptions, defaultName: string): void {
  const { context, location } = options;
  const used = namesInUse(context);
  const stated = options.constants().name;
  if (used.has(stated)) throw new OptionError('name', `${JSON.stringify(stated)} belongs to another container`);
  if (stated !== undefined) return void used.add(stated);
  const stem = options.id ?? defaultName;
  let name = stem;
  for (let count = 2; used.has(name); count++) name = `${stem}#${count}`;
  used.add(name);
  options.set('name', constant(name, location));
}
