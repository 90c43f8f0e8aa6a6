import type { IncomingMessage, ServerResponse } from 'node:http';
import { inspect } from 'node:util';
import { option, type OptionsOf, readOptions } from '../common/declaration.js';
import { ADDRESS_FORMS, DEFAULT_HOST, HIGHEST_PORT, parseListenAddress } from '../common/listen-address.js';
import { OptionError } from '../common/options.js';

export const HTTP_OPTIONS = {
  /** The port to listen on, or 0 for any free one. Without it, only `unit.requestHandler` serves. */
  port: option.integer({ min: 0, max: HIGHEST_PORT }),
  /** The address to listen on. Default: 127.0.0.1. Any but loopback needs a token. */
  host: option.text(),
  /** What requests send as `Authorization: Bearer …`. Default: the variable SPACEUNIT_HTTP_TOKEN. */
  token: option.text(),
};

export interface HttpOptions extends OptionsOf<typeof HTTP_OPTIONS> {}

/** What an application's server knows of a request, and the request itself does not say. */
export interface Mount {
  /** The path that the handler is mounted under, such as `/unit`, if the request's `url` still begins with it. */
  readonly prefix?: string;
  /** What a body parser has made of the body, if that is not the request's `body`. */
  readonly body?: unknown;
}

/** It answers every request that it is given, so it never calls the `next` of Express. */
export type RequestHandler = (request: IncomingMessage, response: ServerResponse, mount?: Mount | (() => void)) => void;

/** @internal */
export interface HttpSettings {
  readonly address: { readonly host: string; readonly port: number } | undefined;
  readonly token: string | undefined;
}

/** @internal */
export function httpSettingsOf(http: number | string | HttpOptions | undefined): HttpSettings {
  const options = typeof http === 'object' || http === undefined ? (http ?? {}) : parseListenAddress(String(http));
  if (!options) throw new OptionError('http', `must be ${ADDRESS_FORMS}, not ${inspect(http)}`);
  try {
    const { port, host, token = process.env.SPACEUNIT_HTTP_TOKEN || undefined } = readOptions(HTTP_OPTIONS, options);
    if (port === undefined && host !== undefined) throw new OptionError('host', 'needs a port');
    return { address: port === undefined ? undefined : { host: host ?? DEFAULT_HOST, port }, token };
  } catch (error) {
    throw error instanceof OptionError ? new OptionError(`http.${error.option}`, error.problem) : error;
  }
}
