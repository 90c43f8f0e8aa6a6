import { OptionError } from '../../common/options.js';
import { waitWithinTransaction } from '../../events/containers/container-options.js';
import type { EventContainer } from '../../events/containers/container.js';
import { constant } from '../../kernel/values.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn, type BuiltIn, ignored, unsupported } from '../built-in.js';
import { perUnit } from '../namespace.js';
import { containerTimeouts } from '../os-core/giga-space.js';
import { checkTimeoutUnit } from '../os-core/transaction-manager.js';
import { checkListener } from './listener.js';
import { checkTemplate, readTemplate } from './template.js';

/** What tunes the threads of a JVM's polling and archive containers. */
export const THREAD_TUNING = {
  keepAliveRetries: ignored(),
  idleTaskExecutionLimit: ignored(),
  maxEventsPerTask: ignored(),
};

interface ContainerKind<Options> extends BuiltIn<EventContainer, Options> {
  /** The name of a container that has no id. */
  readonly defaultName: string;
  create(options: Options): EventContainer;
}

export function containerBuiltIn<Options extends { gigaSpace: GigaSpace }>(kind: ContainerKind<Options>): BuiltIn {
  return builtIn({
    ...kind,
    aliases: {
      templateProvider: 'template',
      txManager: 'transactionManager',
      transactionTimeout: 'txTimeout',
      transactionName: 'txName',
      transactionIsolationLevelName: 'txIsolation',
      ...kind.aliases,
    },
    unimplemented: {
      performSnapshot: ignored(),
      txName: ignored('transactions have no names'),
      txIsolation: unsupported('Set default-isolation on the giga-space instead.', 'DEFAULT', 'REPEATABLE_READ'),
      ...kind.unimplemented,
    },
    children: {
      template: readTemplate,
      'sql-query': readTemplate,
      'dynamic-template': readTemplate,
      'tx-support': (child, options) => options.readAttributes(child),
      'exception-handler': 'exceptionHandler',
      ...kind.children,
    },
    autowired: ['gigaSpace', ...(kind.autowired ?? [])],
    checkWiring(options) {
      checkTimeoutUnit(options, 'txTimeout');
      checkListener(options);
      checkTemplate(options);
    },
    check(options) {
      claimName(options, kind.defaultName);
      // Without a timeout of its own, only the start can tell how long a transaction lasts.
      const { txTimeout = Infinity, lingerTime = 0 } = options.constants() as Record<string, number>;
      waitWithinTransaction('lingerTime', lingerTime, txTimeout);
      kind.check?.(options);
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
export function claimName(options: BuiltInOptions, defaultName: string): void {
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
