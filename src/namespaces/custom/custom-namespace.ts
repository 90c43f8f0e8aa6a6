/** An XML namespace that a user adds: a schema, and a parser for each of its top-level elements. */
export interface CustomNamespace {
  readonly uri: string;
  /** The XSD file. A relative path starts at the unit's root. */
  readonly schema: string | URL;
  /**
   * A parser describes a bean, which takes the element's `id` as its name. It also runs for `validate`, so it must
   * not start anything. What it throws is reported at the element.
   */
  readonly elements: Readonly<
    Record<string, (element: CustomElement) => BeanRecipe | undefined | Promise<BeanRecipe | undefined>>
  >;
}

/** An element that has passed its schema, with its placeholders resolved. */
export interface CustomElement {
  /** Without a prefix. */
  readonly name: string;
  /** Those that the file states. A schema's defaults are not filled in. */
  readonly attributes: Readonly<Record<string, string | undefined>>;
  readonly text: string;
  readonly children: readonly CustomElement[];
  /** Stands, in a recipe, for the bean that an attribute names. It is `undefined` without that attribute. */
  ref(attribute: string, type?: abstract new (...args: never[]) => object): unknown;
  /** Stands, in a recipe, for this element as a value: an inner `<bean>`, a `<list>`, an element of any namespace. */
  value(): Promise<unknown>;
  /** Reports a problem at this element, or at one of its attributes. */
  error(message: string, attribute?: string): void;
  warning(message: string, attribute?: string): void;
}

/** How to make a bean. What `ref()` and `value()` give may be anywhere in the arrays and plain objects here. */
export interface BeanRecipe {
  readonly type: new (...args: never[]) => object;
  readonly args?: readonly unknown[];
  /** Set as `<property>` would, text being converted. Those that are `undefined` are left out. */
  readonly properties?: Readonly<Record<string, unknown>>;
  readonly initMethod?: string;
  readonly destroyMethod?: string;
}
