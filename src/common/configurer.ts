import type { Declaration, ValueOf } from './declaration.js';
import { OptionError } from './options.js';

/** Gathers options call by call, for one product, whose constructor checks them. */
export abstract class Configurer<Options, Product> {
  /** @internal */
  protected readonly options: Partial<Options> = {};
  /** @internal */
  protected product: Product | undefined;

  /** @internal */
  protected set<Name extends keyof Options & string>(name: Name, value: Options[Name]): this {
    if (this.product) throw new OptionError(name, 'cannot be set after create()');
    this.options[name] = value;
    return this;
  }
}

/** A method for each option. That of a flag may be called without a value, which means true. */
export type Setters<Options> = {
  [Name in keyof Options]: ValueOf<Options[Name]> extends boolean
    ? <Self>(this: Self, value?: boolean) => Self
    : <Self>(this: Self, value: ValueOf<Options[Name]>) => Self;
};

/** A subclass of a configurer that has a method for each declared option. A method of the base's own stays. */
export function withSetters<Options extends Declaration, Args extends unknown[], Base extends object>(
  declaration: Options,
  base: abstract new (...args: Args) => Base,
): abstract new (...args: Args) => Base & Omit<Setters<Options>, keyof Base> {
  abstract class WithSetters extends (base as unknown as typeof Configurer<Record<string, unknown>, unknown>) {}
  for (const [name, { facts }] of Object.entries(declaration)) {
    if (name in WithSetters.prototype) continue;
    function value(this: WithSetters, ...given: unknown[]) {
      return this.set(name, given.length === 0 && facts.type === 'flag' ? true : given[0]);
    }
    Object.defineProperty(WithSetters.prototype, name, { value, writable: true, configurable: true });
  }
  return WithSetters as never;
}
