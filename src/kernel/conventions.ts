/** A bean that stands for the object that it makes. Any class with `getObject` and `getObjectType` is one. */
export interface FactoryBean<Product = unknown> {
  /** Called after the factory's own properties are set and its init methods have run. */
  getObject(): Product | Promise<Product>;
  getObjectType?(): unknown;
  /** If this gives false, the bean must have `scope="prototype"`. */
  isSingleton?(): boolean;
}

/** `destroy` can mean much else, so it is called only where a class says that it implements this. */
export interface DisposableBean {
  destroy(): unknown;
}
