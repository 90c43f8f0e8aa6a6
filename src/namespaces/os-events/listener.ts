import type { ListenerOptions } from '../../events/listener.js';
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

export function withAdapter<Options extends ListenerOptions>(options: Options): Options {
  return options.listener instanceof ListenerAdapter ? { ...options, ...options.listener.options } : options;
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
