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
