import { OptionError } from './options.js';

/** Gathers options call by call, for one product, whose constructor checks them. */
export abstract class Configurer<Options, Product> {
  protected readonly options: Partial<Options> = {};
  protected product: Product | undefined;

  protected set<Name extends keyof Options & string>(name: Name, value: Options[Name]): this {
    if (this.product) throw new OptionError(name, 'cannot be set after create()');
    this.options[name] = value;
    return this;
  }
}
