import type { GigaSpace } from '../../space/api/giga-space.js';
import { ConsumerConfigurer, ContainerConfigurer } from './container-configurer.js';
import type { SpaceDataEventListener } from './listener.js';
import { NotifyContainer, type NotifyContainerOptions, type NotifyFlags } from './notify-container.js';
import { PollingContainer, type PollingContainerOptions } from './polling-container.js';
import type { ReceiveMode } from '../loop/space-feed.js';

export class SimplePollingContainerConfigurer extends ConsumerConfigurer<PollingContainerOptions, PollingContainer> {
  constructor(gigaSpace: GigaSpace) {
    super(PollingContainer, gigaSpace);
  }

  eventListener<Event>(listener: SpaceDataEventListener<Event> | object, methodName?: string): this {
    return this.set('listener', listener).set('methodName', methodName);
  }

  passArrayAsIs(passArrayAsIs = true): this {
    return this.set('passArrayAsIs', passArrayAsIs);
  }

  receive(mode: ReceiveMode): this {
    return this.set('receive', mode);
  }
}

export class SimpleNotifyContainerConfigurer extends ContainerConfigurer<NotifyContainerOptions, NotifyContainer> {
  constructor(gigaSpace: GigaSpace) {
    super(NotifyContainer, gigaSpace);
  }

  eventListener<Event>(listener: SpaceDataEventListener<Event> | object, methodName?: string): this {
    return this.set('listener', listener).set('methodName', methodName);
  }

  passArrayAsIs(passArrayAsIs = true): this {
    return this.set('passArrayAsIs', passArrayAsIs);
  }

  notify(flags: NotifyFlags): this {
    return this.set('notify', flags);
  }

  batchTime(milliseconds: number): this {
    return this.set('batchTime', milliseconds);
  }

  fifo(fifo = true): this {
    return this.set('fifo', fifo);
  }

  performTakeOnNotify(performTakeOnNotify = true): this {
    return this.set('performTakeOnNotify', performTakeOnNotify);
  }

  ignoreEventOnNullTake(ignoreEventOnNullTake = true): this {
    return this.set('ignoreEventOnNullTake', ignoreEventOnNullTake);
  }

  maxBacklog(events: number): this {
    return this.set('maxBacklog', events);
  }
}
