import { withSetters } from '../../common/configurer.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import { ContainerConfigurer } from './container-configurer.js';
import type { EventContainer } from './container.js';
import type { DataIn, EntryIn, Given, Listener } from './event-types.js';
import { isTransactional } from './listener.js';
import {
  NOTIFY_OPTIONS,
  NOTIFY_SWITCHES,
  NotifyContainer,
  type NotifyContainerOptions,
  withFlags,
} from './notify-container.js';
import { POLLING_OPTIONS, PollingContainer, type PollingContainerOptions } from './polling-container.js';

export abstract class ListenerConfigurer<
  Options extends PollingContainerOptions | NotifyContainerOptions,
  Container extends EventContainer,
> extends ContainerConfigurer<Options, Container> {
  passArrayAsIs<AsArray extends boolean = true>(asArray?: AsArray): this & Given<'asArray', AsArray> {
    return this.give('passArrayAsIs', asArray ?? true);
  }

  eventListener<Declared>(
    listener: Listener<DataIn<this, Declared>>,
    methodName?: string,
  ): this & Given<'declared', Declared>;
  /** For a chain in which `passArrayAsIs()` comes later. */
  eventListener<Declared>(
    listener: Listener<EntryIn<this, Declared>[]>,
    methodName?: string,
  ): this & Given<'declared', Declared>;
  eventListener(listener: object, methodName?: string): this {
    return this.give('listener', listener).give('methodName', methodName);
  }

  /** The same as `eventListener`, for an object with a `@SpaceDataEvent` method. */
  eventListenerAnnotation(listener: object): this {
    return this.give('listener', listener).give('methodName', undefined);
  }

  eventListenerMethod(listener: object, methodName: string): this {
    return this.give('listener', listener).give('methodName', methodName);
  }

  /** @internal */
  protected override completed(options: Options): Options {
    return { ...options, transactional: isTransactional(options) };
  }
}

export class SimplePollingContainerConfigurer extends withSetters(
  POLLING_OPTIONS,
  ListenerConfigurer<PollingContainerOptions, PollingContainer>,
) {
  constructor(gigaSpace: GigaSpace) {
    super(PollingContainer, gigaSpace);
  }

  /** The same as `create`. */
  pollingContainer(): Promise<PollingContainer> {
    return this.create();
  }
}

export class SimpleNotifyContainerConfigurer extends withSetters(
  { ...NOTIFY_OPTIONS, ...NOTIFY_SWITCHES },
  ListenerConfigurer<NotifyContainerOptions, NotifyContainer>,
) {
  constructor(gigaSpace: GigaSpace) {
    super(NotifyContainer, gigaSpace);
  }

  /** The same as `create`. */
  notifyContainer(): Promise<NotifyContainer> {
    return this.create();
  }

  /** @internal */
  protected override completed(options: NotifyContainerOptions): NotifyContainerOptions {
    return withFlags(super.completed(options));
  }
}
