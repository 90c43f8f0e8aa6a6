import { withSetters } from '../../common/configurer.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import { ContainerConfigurer } from './container-configurer.js';
import type { EventContainer } from './container.js';
import type { DataIn, EntryIn, Given, Listener } from './event-types.js';
import { NOTIFY_OPTIONS, NotifyContainer, type NotifyContainerOptions } from './notify-container.js';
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
}

export class SimplePollingContainerConfigurer extends withSetters(
  POLLING_OPTIONS,
  ListenerConfigurer<PollingContainerOptions, PollingContainer>,
) {
  constructor(gigaSpace: GigaSpace) {
    super(PollingContainer, gigaSpace);
  }
}

export class SimpleNotifyContainerConfigurer extends withSetters(
  NOTIFY_OPTIONS,
  ListenerConfigurer<NotifyContainerOptions, NotifyContainer>,
) {
  constructor(gigaSpace: GigaSpace) {
    super(NotifyContainer, gigaSpace);
  }
}
