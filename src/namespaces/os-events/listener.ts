import { type OptionsOf, subset } from '../../common/declaration.js';
import { exceptionHandlerOf } from '../../events/containers/exception-handler.js';
import type { CONTAINER_OPTIONS } from '../../events/containers/container-options.js';
import { LISTENER_OPTIONS } from '../../events/containers/listener.js';
import { builtInElement } from '../built-in-element.js';
import { builtIn } from '../built-in.js';

type ListenerOptions = OptionsOf<typeof LISTENER_OPTIONS>;

/** A listener with some of its container's options. */
export class ListenerAdapter {
  constructor(readonly options: ListenerOptions) {}
}

/** Adds what the listener brings: the options of its adapter, and its `@ExceptionHandler`. */
export function withListener<Options extends ListenerOptions & OptionsOf<typeof CONTAINER_OPTIONS>>(
  options: Options,
): Options {
  const adapted = options.listener instanceof ListenerAdapter ? { ...options, ...options.listener.options } : options;
  return { ...adapted, exceptionHandler: options.exceptionHandler ?? exceptionHandlerOf(adapted.listener) };
}

export const listenerAdapter = builtIn({
  classNames: [
    'org.openspaces.events.adapter.AnnotationEventListenerAdapter',
    'org.openspaces.events.adapter.MethodEventListenerAdapter',
  ],
  type: ListenerAdapter,
  options: subset(LISTENER_OPTIONS, 'listener', 'methodName', 'writeLease', 'updateOrWrite', 'updateTimeout'),
  aliases: { delegate: 'listener' },
});

export const parseListenerAdapter = builtInElement(listenerAdapter, { delegate: 'listener' });
