import { withSetters } from '../../common/configurer.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import { ContainerConfigurer } from './container-configurer.js';
import type { SpaceDataEventListener } from './listener.js';
import { NOTIFY_OPTIONS, NotifyContainer, type NotifyContainerOptions } from './notify-container.js';
import { POLLING_OPTIONS, PollingContainer, type PollingContainerOptions } from './polling-container.js';

export class SimplePollingContainerConfigurer extends withSetters(
  POLLING_OPTIONS,
  ContainerConfigurer<PollingContainerOptions, PollingContainer>,
) {
  constructor(gigaSpace: GigaSpace) {
    super(PollingContainer, gigaSpace);
  }

  eventListener<Event>(listener: SpaceDataEventListener<Event> | object, methodName?: string): this {
    return this.set('listener', listener).set('methodName', methodName);
  }
}

export class SimpleNotifyContainerConfigurer extends withSetters(
  NOTIFY_OPTIONS,
  ContainerConfigurer<NotifyContainerOptions, NotifyContainer>,
) {
  constructor(gigaSpace: GigaSpace) {
    super(NotifyContainer, gigaSpace);
  }

  eventListener<Event>(listener: SpaceDataEventListener<Event> | object, methodName?: string): this {
    return this.set('listener', listener).set('methodName', methodName);
  }
}
