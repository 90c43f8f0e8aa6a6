const EMBEDDED = /^\/\.\/([^/?]+)(?:\?(.*))?$/;
/** The hosts and the container in it say where a JVM would look. */
const REMOTE = /^jini:\/\/?[^/?]+\/[^/?]+\/([^/?]+)(?:\?(.*))?$/;

export interface SpaceUrl {
  readonly name: string;
  readonly isRemote: boolean;
  readonly parameters: URLSearchParams;
}

/** Reads `/./name?key=value` or a jini: URL. Undefined for any other text. */
export function parseSpaceUrl(url: string): SpaceUrl | undefined {
  const embedded = EMBEDDED.exec(url.trim());
  const [, name, query] = embedded ?? REMOTE.exec(url.trim()) ?? [];
  return name === undefined ? undefined : { name, isRemote: !embedded, parameters: new URLSearchParams(query) };
}
