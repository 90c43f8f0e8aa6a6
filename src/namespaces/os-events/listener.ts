import { exceptionHandlerOf } from '../../events/containers/annotated.js';
import type { ContainerOptions } from '../../events/containers/container-options.js';
import type { ListenerOptions } from '../../events/containers/listener.js';
import { builtInElement } from '../built-in-element.js';
import { builtIn, type OptionSpec } from '../built-in.js';
import { FLAG, NUMBER, TEXT } from '../option-specs.js';

const RESULT_OPTIONS = { methodName: TEXT, writeLease: NUMBER, updateOrWrite: FLAG, updateTimeout: NUMBER };

export const LISTENER_OPTIONS: Readonly<Record<string, OptionSpec>> = {
  listener: { type: 'bean', required: true, aliases: ['eventListener'] },
  passArrayAsIs: FLAG,
  ...RESULT_OPTIONS,
};

/** A listener with some of its container's options. */
export class ListenerAdapter {
  constructor(readonly options: ListenerOptions) {}
}

/** Adds what the listener brings: the options of its adapter, and its `@ExceptionHandler`. */
export function withListener<Options extends ListenerOptions & ContainerOptions>(options: Options): Options {
  const adapted = options.listener instanceof ListenerAdapter ? { ...options, ...options.listener.options } : options;
  return { ...adapted, exceptionHandler: options.exceptionHandler ?? exceptionHandlerOf(adapted.listener) };
}

export const listenerAdapter = builtIn({
  classNames: [
    'org.openspaces.events.adapter.AnnotationEventListenerAdapter',
    'org.openspaces.events.adapter.MethodEventListenerAdapter',
  ],
  type: ListenerAdapter,
  options: { listener: { type: 'bean', required: true, aliases: ['delegate'] }, ...RESULT_OPTIONS },
});

export const parseListenerAdapter = builtInElement(listenerAdapter, { delegate: 'listener' });
