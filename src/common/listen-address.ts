export const DEFAULT_HOST = '127.0.0.1';
export const HIGHEST_PORT = 65_535;
export const ADDRESS_FORMS = 'a port, with or without a host: 8080, 0.0.0.0:8080 or [::1]:8080';

/** Reads `PORT`, `HOST:PORT` or `[IPv6]:PORT`. Undefined for any other text. */
export function parseListenAddress(text: string): { host: string; port: number } | undefined {
  const [, ipv6, name, port] = /^(?:\[([\da-f:.]+)\]:|([\w.-]+):)?(\d+)$/i.exec(text) ?? [];
  return Number(port) <= HIGHEST_PORT ? { host: ipv6 ?? name ?? DEFAULT_HOST, port: Number(port) } : undefined;
}
