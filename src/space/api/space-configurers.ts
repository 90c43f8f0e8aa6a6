import { Configurer, withSetters } from '../../common/configurer.js';
import { pickOptions } from '../../common/declaration.js';
import { SpaceUnitError } from '../../common/errors.js';
import { defaultLogger } from '../../common/logger.js';
import { OptionError, text } from '../../common/options.js';
import type { SpaceTypeOptions } from '../entries/types/type-options.js';
import { type ClusterMember, MEMBER_PARAMETERS, memberOf, placementOf } from './cluster-member.js';
import { EMBEDDED_SPACE_OPTIONS, EmbeddedSpace, type EmbeddedSpaceOptions } from './embedded-space.js';
import { SPACE_PROXY_OPTIONS, SpaceProxy, type SpaceProxyOptions } from './space-proxy.js';
import { parseSpaceUrl } from './space-url.js';
import type { Space } from './space.js';

type AnySpaceOptions = EmbeddedSpaceOptions & SpaceProxyOptions;

/** What the configurers of spaces and of proxies share. */
abstract class SpaceConfigurer<Product extends Space> extends Configurer<AnySpaceOptions, Product> {
  readonly #ignored = new Set<string>();

  addSpaceType(type: SpaceTypeOptions): this {
    return this.set('types', [...(this.options.types ?? []), type]);
  }

  /** Gets a warning: a space is found by its name alone. */
  lookupGroups(..._groups: string[]): this {
    return this.#ignore('lookupGroups');
  }

  /** Gets a warning: a space is found by its name alone. */
  lookupLocators(..._locators: string[]): this {
    return this.#ignore('lookupLocators');
  }

  addProperty(name: string, _value: string): never {
    throw new SpaceUnitError(
      `The space property "${name}" cannot be set in code. Use the configurer's methods, or a unit's pu.xml, which says what each property does here.`,
    );
  }

  /** The open space, which is the same on every call. */
  async create(): Promise<Product> {
    const space = (this.product ??= this.build());
    for (const name of this.#ignored) {
      (this.options.logger ?? defaultLogger()).warn(
        { space: space.name },
        `${name} has no effect on "${space.name}": a space is found by its name, in this process or on the grid that grid(url) names`,
      );
    }
    this.#ignored.clear();
    await space.open();
    if (space instanceof EmbeddedSpace) space.share();
    return space;
  }

  /** Java's name for `create`. */
  space(): Promise<Product> {
    return this.create();
  }

  async destroy(): Promise<void> {
    await this.product?.destroy();
  }

  /** Java's name for `destroy`. */
  close(): Promise<void> {
    return this.destroy();
  }

  /** @internal */
  protected abstract build(): Product;

  #ignore(name: string): this {
    this.#ignored.add(name);
    return this;
  }
}

export class EmbeddedSpaceConfigurer extends withSetters(EMBEDDED_SPACE_OPTIONS, SpaceConfigurer<EmbeddedSpace>) {
  constructor(name: string) {
    super();
    this.name(name);
  }

  /** @internal */
  protected build(): EmbeddedSpace {
    return new EmbeddedSpace(this.options as EmbeddedSpaceOptions);
  }
}

/** Finds a space of this process, or with `grid(url)` one on a grid. */
export class SpaceProxyConfigurer extends withSetters(SPACE_PROXY_OPTIONS, SpaceConfigurer<SpaceProxy>) {
  constructor(name: string) {
    super();
    this.name(name);
  }

  /** @internal */
  protected build(): SpaceProxy {
    return new SpaceProxy(this.options as SpaceProxyOptions);
  }
}

const URL_SPACE_OPTIONS = { ...EMBEDDED_SPACE_OPTIONS, ...SPACE_PROXY_OPTIONS };

/** Starts a space for `/./name`, and finds one for a `jini:` URL. */
export class UrlSpaceConfigurer extends withSetters(URL_SPACE_OPTIONS, SpaceConfigurer<Space>) {
  readonly #isRemote: boolean;
  readonly #member: ClusterMember | undefined;

  constructor(url: string) {
    super();
    const parsed = parseSpaceUrl(text('url', url));
    if (!parsed) throw new OptionError('url', 'must be /./name to start a space, or jini://*/*/name to find one');
    this.#isRemote = parsed.isRemote;
    this.#member = parsed.isRemote ? undefined : memberOf(parsed.parameters);
    this.name(parsed.name);
    for (const [key, value] of parsed.parameters) this.#readParameter(key, value);
  }

  /** @internal */
  protected build(): Space {
    const options = this.options as AnySpaceOptions;
    if (this.#isRemote) return new SpaceProxy(options);
    const placement =
      this.#member && placementOf(this.#member, { ...options, logger: options.logger ?? defaultLogger() });
    // A space that is started is not looked up, so it has no use for lookupTimeout.
    return new EmbeddedSpace({ ...pickOptions(EMBEDDED_SPACE_OPTIONS, options), ...placement });
  }

  #readParameter(key: string, value: string): void {
    if (key === 'groups') this.lookupGroups(value);
    else if (key === 'locators') this.lookupLocators(value);
    else if (key === 'timeout') this.lookupTimeout(Number(value));
    else if (key === 'versioned') this.versioned(value !== 'false');
    else if (key !== 'create' && (this.#isRemote || ![...MEMBER_PARAMETERS, 'cluster_schema'].includes(key))) {
      throw new OptionError(
        'url',
        `has the parameter ${key}, which code cannot set. Put the space in a unit's pu.xml.`,
      );
    }
  }
}
