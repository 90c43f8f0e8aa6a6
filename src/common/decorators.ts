/** Any class whose instances are `T`. */
export type Class<T extends object = object> = abstract new (...args: never[]) => T;

export interface AnyClassDecorator {
  (target: Class, context?: ClassDecoratorContext): void;
}

/** Decorates a field, an accessor or a method, as a legacy or as a standard decorator. */
export interface AnyMemberDecorator {
  (target: object, member: string | symbol, descriptor?: PropertyDescriptor): void;
  (target: unknown, context: ClassMemberDecoratorContext): void;
}

type OptionalClassDecorator<Options> = AnyClassDecorator & ((options?: Options) => AnyClassDecorator);

/** Works with and without parentheses. */
export type OptionalMemberDecorator<Options> = AnyMemberDecorator & ((options?: Options) => AnyMemberDecorator);

/** Has no options, and works with and without parentheses. */
export type BareDecorator = AnyMemberDecorator & (() => AnyMemberDecorator);

// Compiled standard decorators get `context.metadata` only where this symbol exists.
(Symbol as { metadata?: symbol }).metadata ??= Symbol.for('Symbol.metadata');

/** What one class decorator has recorded. */
export class ClassMarks<Options> {
  readonly #marks = new WeakMap<object, Options>();

  decorator(options: Options): AnyClassDecorator {
    return (target) => void this.#marks.set(target, options);
  }

  /** The decorator for `@Name` and `@Name(options)` alike. */
  optionalDecorator(fallback: Options): OptionalClassDecorator<Options> {
    return ((first?: Class | Options) =>
      typeof first === 'function'
        ? this.decorator(fallback)(first as Class)
        : this.decorator(first ?? fallback)) as OptionalClassDecorator<Options>;
  }

  own(type: Class): Options | undefined {
    return this.#marks.get(type);
  }

  /** The mark of the class or of its nearest marked ancestor. */
  inherited(type: Class): Options | undefined {
    const marked = lineage(type).findLast((ancestor) => this.#marks.has(ancestor));
    return marked && this.#marks.get(marked);
  }
}

export interface MemberMark<Options> {
  readonly member: string | symbol;
  readonly options: Options;
}

/** What one member decorator has recorded. */
export class MemberMarks<Options> {
  // Keyed by the class for legacy decorators, and by its metadata object for standard ones.
  readonly #marks = new WeakMap<object, MemberMark<Options>[]>();

  decorator(options: Options): AnyMemberDecorator {
    return (target: unknown, second: string | symbol | ClassMemberDecoratorContext): void => {
      const [owner, member] =
        typeof second === 'object' ? [second.metadata, second.name] : [(target as object).constructor, second];
      this.#marks.set(owner, [...(this.#marks.get(owner) ?? []), { member, options }]);
    };
  }

  /** The decorator for `@Name` and `@Name(options)` alike. */
  optionalDecorator(fallback: Options): OptionalMemberDecorator<Options> {
    return ((first?: unknown, second?: string) =>
      second === undefined
        ? this.decorator((first as Options | undefined) ?? fallback)
        : this.decorator(fallback)(first as object, second)) as OptionalMemberDecorator<Options>;
  }

  /** The marked members of a class, those of its ancestors first. A subclass's mark replaces an inherited one. */
  of(type: Class): MemberMark<Options>[] {
    const marks = lineage(type).flatMap((ancestor) => {
      const metadata = Object.hasOwn(ancestor, Symbol.metadata) ? ancestor[Symbol.metadata] : null;
      return this.#marks.get(ancestor) ?? (metadata && this.#marks.get(metadata)) ?? [];
    });
    return [...new Map(marks.map((mark) => [mark.member, mark])).values()];
  }
}

/** A class and its ancestors, the oldest first. */
export function lineage(type: Class): Class[] {
  const parent: unknown = Object.getPrototypeOf(type);
  return typeof parent === 'function' && parent !== Function.prototype ? [...lineage(parent as Class), type] : [type];
}
