import { SQLQuery } from '../../query/sql-query.js';
import { copyOfValue } from '../entries/graph/copy.js';
import type { CallArguments, Trailing } from './call-arguments.js';
import type { ReadOptions, TakeOptions } from './call-options.js';
import type { EntryOf } from './entry-types.js';
import type { GigaSpace } from './giga-space.js';
import { QueryByIds } from './id-query.js';
import type {
  ChangeModifiers,
  ClearModifiers,
  CountModifiers,
  ReadModifiers,
  TakeModifiers,
  WriteModifiers,
} from './modifiers.js';
import type { Space } from './space.js';
import type { AnyTemplate } from './template.js';
import { GigaSpaceTypeManager } from './type-manager.js';

/** The methods of a GigaSpace that are there for ported code. Each is made of its other methods. */
export abstract class JavaMethods {
  /** @internal */
  abstract readonly callArguments: CallArguments;

  getSpace(this: GigaSpace): Space {
    return this.space;
  }

  getSpaceName(this: GigaSpace): string {
    return this.space.name;
  }

  getTypeManager(this: GigaSpace): GigaSpaceTypeManager {
    return new GigaSpaceTypeManager(this);
  }

  getDefaultWriteModifiers(): WriteModifiers {
    return this.callArguments.defaults.Write;
  }

  getDefaultReadModifiers(): ReadModifiers {
    return this.callArguments.defaults.Read;
  }

  getDefaultTakeModifiers(): TakeModifiers {
    return this.callArguments.defaults.Take;
  }

  getDefaultCountModifiers(): CountModifiers {
    return this.callArguments.defaults.Count;
  }

  getDefaultClearModifiers(): ClearModifiers {
    return this.callArguments.defaults.Clear;
  }

  getDefaultChangeModifiers(): ChangeModifiers {
    return this.callArguments.defaults.Change;
  }

  /** A copy of a template, which later changes of the original do not reach. It is no faster to use. */
  snapshot<Q extends AnyTemplate>(template: Q): Q {
    if (typeof template !== 'object' || template instanceof QueryByIds) return template;
    if (!(template instanceof SQLQuery)) return copyOfValue(template, 'template') as Q;
    const { type, where, parameters, routing, projections = [] } = template as SQLQuery<object>;
    return new SQLQuery(type, where, ...parameters).setRouting(routing).setProjections(...projections) as Q;
  }

  /** Like `read`, but waits only if a transaction holds a match. */
  async readIfExists<Q extends AnyTemplate>(
    this: GigaSpace,
    template: Q,
    ...rest: Trailing<Omit<ReadOptions, 'projections'>, 'Read', [timeout: number]>
  ): Promise<EntryOf<Q> | undefined> {
    return this.read(template, await waitingOnlyForLocks(this, 'read', template, rest));
  }

  /** Like `take`, but waits only if a transaction holds a match. */
  async takeIfExists<Q extends AnyTemplate>(
    this: GigaSpace,
    template: Q,
    ...rest: Trailing<Omit<TakeOptions, 'projections'>, 'Take', [timeout: number]>
  ): Promise<EntryOf<Q> | undefined> {
    return this.take(template, await waitingOnlyForLocks(this, 'take', template, rest));
  }
}

async function waitingOnlyForLocks(
  gigaSpace: GigaSpace,
  call: 'read' | 'take',
  template: AnyTemplate,
  rest: unknown[],
) {
  // Stated as false, or the call would fill them in from default modifiers that the caller's have replaced.
  const stated = { fifo: false, fifoGrouping: false, ...(call === 'read' && { exclusive: false }) };
  const options = { ...stated, ...gigaSpace.callArguments.optionsOf<Omit<TakeOptions, 'projections'>>(call, rest) };
  // Between them these two see an entry whatever a transaction has done to it.
  for (const isolation of ['read-committed', 'dirty-read'] as const) {
    if (await gigaSpace.read(template, { ...stated, exclusive: false, isolation, timeout: 0 })) return options;
  }
  return { ...options, timeout: 0 };
}
